"""What developers' words mean: data/vocabulary.txt, and finding its entries in text."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from mematrix.data import DATA_FOLDER
from mematrix.language.tokens import is_cjk, split_scripts, stem

_DATA = os.path.join(DATA_FOLDER, "vocabulary.txt")
_CHUNKS = re.compile(r"\.?[^\W_]+(?:\.[^\W_]+)*[+#]*")
_LONGEST_PHRASE = 4
_LONGEST_CJK_WORD = 10  # characters; a longer form would never be found


class Group:
    """Forms that go together: a term's spellings, a category's names, or an everyday word's near-synonyms."""

    # Not a dataclass: there are a thousand of these to build on every search.
    __slots__ = ("categories", "forms", "members", "parents", "role")

    def __init__(self, role: str, forms: list[str]) -> None:
        self.role = role  # term, category or word
        self.forms = forms  # the first is canonical; one that is also an ordinary word ends in "?"
        self.members: list[Group] = []  # a category's terms
        self.categories: list[Group] = []  # a term's categories
        self.parents: list[str] = []  # the terms that a term belongs to: Gin's is Go

    @property
    def name(self) -> str:
        return self.forms[0].rstrip("?")

    def spellings(self) -> list[str]:
        return [form.rstrip("?") for form in self.forms]


def _key(form: str) -> str:
    return form.lower().replace(" ", "").replace("-", "").replace("?", "")


class Vocabulary:
    def __init__(self, source: str) -> None:
        self.categories: list[Group] = []
        self._groups: dict[str, list[Group]] = defaultdict(list)
        terms: dict[str, Group] = {}
        category = None
        for line, keys in zip(source.split("\n"), _key(source).split("\n"), strict=True):
            if not line or line[0] == "#":
                continue
            if line == "[]":
                category = None
            elif line[0] == "[":
                category = self._add("category", line[1:-1], keys[1:-1])
                self.categories.append(category)
            elif category is None:
                self._add("word", line, keys)
            else:
                forms, _, parents = line.partition(" < ")
                name = forms.partition(" | ")[0]
                term = terms[name] = terms.get(name) or self._add("term", forms, keys.partition("<")[0])
                term.categories.append(category)
                if parents:
                    term.parents += parents.split(", ")
                category.members.append(term)

    def _add(self, role: str, forms: str, keys: str) -> Group:
        group = Group(role, forms.split(" | "))
        for key in set(keys.split("|")):
            self._groups[key].append(group)
        return group

    def term(self, form: str) -> Group | None:
        """The term that `form`, standing alone, names."""
        for group in self._groups.get(_key(form), ()):
            if group.role == "term" and "?" not in form:
                return group
        return None

    def named_categories(self, name: str) -> list[Group]:
        return [group for group in self._lookup(name) if group.role == "category"]

    def _lookup(self, phrase: str) -> list[Group]:
        """The groups that a phrase inside a sentence names, whatever its last word's ending."""
        if "?" in phrase:  # which a key drops, so a match could span two sentences
            return []
        key = _key(phrase)
        found = [group for group in self._groups.get(key, ()) if _means(phrase, key, group)]
        if found or len(key) < 4 or not key.isascii() or not key.isalpha():
            return found
        root = stem(key)
        for base in (key.removesuffix("s"), root, root + "e", root[:-1] + "y", root + "ion", root + "ation"):
            if base in self._groups and stem(base) == root:
                return [group for group in self._groups[base] if group.role != "term"]
        return []

    def scan(self, text: str) -> Iterator[tuple[int, int, list[Group]]]:
        """The start, end and groups of each entry in folded text. The longest match wins."""
        units = list(_units(text))
        index = 0
        while index < len(units):
            start = units[index][0]
            reach = _LONGEST_CJK_WORD if is_cjk(text[start]) else _LONGEST_PHRASE
            for last in range(min(index + reach, len(units)) - 1, index - 1, -1):
                end = units[last][1]
                if groups := self._lookup(text[start:end]):
                    yield start, end, groups
                    index = last
                    break
            index += 1


def _means(phrase: str, key: str, group: Group) -> bool:
    """Whether this is the term and not the ordinary word: "Go", not "go"."""
    if group.role != "term":
        return True
    return any(form[:-1] == phrase if form.endswith("?") else _key(form) == key for form in group.forms)


def _units(text: str) -> Iterator[tuple[int, int]]:
    """Where a match may start and end: at words, and at each CJK character."""
    offset = 0
    for position, piece in enumerate(split_scripts(text)):
        if position % 2:
            yield from ((at, at + 1) for at in range(offset, offset + len(piece)))
        else:
            yield from ((offset + chunk.start(), offset + chunk.end()) for chunk in _CHUNKS.finditer(piece))
        offset += len(piece)


@cache
def vocabulary() -> Vocabulary:
    with open(_DATA, encoding="utf-8") as file:
        return Vocabulary(file.read())
