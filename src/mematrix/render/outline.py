"""The globs and headings that memories stand under. Each is shown once, above the lines that share it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from mematrix.language.headings import PATH_JOINT, only_names, telling_titles
from mematrix.language.protocol import FOR_FILES
from mematrix.language.text import one_line
from mematrix.model.memory import Memory
from mematrix.model.place import USUAL_TOPICS
from mematrix.model.record import Record

Titles = tuple[str, ...]  # outermost first
Order = tuple[int | str, ...]  # names an item, and sorts it among the others


def heading_of(memory: Memory | Record, *, with_topic: bool = True) -> str:
    """The whole path of headings above a memory. A topic such as `staging.md` counts as the first of them."""
    section = memory.section or ""
    # Release 0.2.0 imported some lines with their headings in front, as in "Forbidden: Force-push".
    title = section.rstrip(":： ")
    if title and memory.text.startswith((f"{title}: ", f"{title}:\n")):
        section = ""
    if memory.is_timeline or not with_topic:
        return _joined("", section, memory.kind)
    return _joined(memory.topic, section, memory.kind)


@lru_cache(maxsize=1024)
def _joined(topic: str, section: str, kind: str) -> str:
    if topic.startswith("from-"):  # An import's topic begins with the folder that it came from, which says little.
        topic = topic.partition("/")[2]
    titles = telling_titles(section, kind)
    name = topic.lower().replace("-", " ").replace("_", " ")
    is_repeated = any(name == title.lower().replace("-", " ") for title in titles)
    if name and name not in USUAL_TOPICS and not only_names(name, kind) and not is_repeated:
        titles.insert(0, topic)
    return one_line(PATH_JOINT.join(titles))


def spell_globs(globs: Iterable[str]) -> str:
    return one_line(", ".join(f"`{glob}`" for glob in globs))


def subheadings(memory: Memory | Record) -> Titles:
    """What must stand above a memory for it to be true: its globs, and under those its heading."""
    titles = []
    if memory.paths:
        titles.append(FOR_FILES + spell_globs(memory.paths))
    if heading := heading_of(memory):
        titles.append(heading)
    return tuple(titles)


def _from_the_top(titles: Titles) -> list[Titles]:
    return [titles[:depth] for depth in range(1, len(titles) + 1)]


def _nested(titles: Titles) -> Titles:
    """With the first heading of the last path on a level of its own. It is often the title of a whole file."""
    if not titles:
        return ()
    return *titles[:-1], *titles[-1].split(PATH_JOINT, 1)


class Outline:
    """Items under nested headings. A heading's own items come before its subheadings, so none is under a wrong one."""

    def __init__(self) -> None:
        self._items: dict[Titles, list[Order]] = defaultdict(list)
        self._first: dict[Titles, Order] = {}  # for each heading, the least order of anything under it
        self._given: dict[Titles, Titles] = {}  # each path as it was before it was nested

    def unopened(self, titles: Titles) -> list[Titles]:
        """The headings that an item under these titles would add, at most."""
        return [path for path in _from_the_top(_nested(titles)) if path not in self._first]

    def add(self, titles: Titles, order: Order) -> None:
        nested = _nested(titles)
        for path in _from_the_top(nested):
            self._first[path] = min(order, self._first.get(path, order))
        self._items[nested].append(order)
        self._given[nested] = titles

    def sections(self) -> list[tuple[Titles, list[Order]]]:
        """Each heading with its own items, in the order in which they are shown."""
        paths = sorted({*self._items, *self._first}, key=lambda path: [self._first[one] for one in _from_the_top(path)])
        below = Counter(path[:-1] for path in paths)
        sections: list[tuple[Titles, list[Order]]] = []
        for path in paths:
            shown, given = path, self._given.get(path, path)
            # A first heading that has nothing under it but the rest of one path shares its line: "Never › Git".
            if given != path and below[path[:-1]] == 1 and path[:-1] not in self._items:
                sections.pop()
                shown = given
            sections.append((shown, sorted(self._items.get(path, ()))))
        return sections
