"""A memory as a list item, and such an item read back.

`line` is in the user's language. The rest also feeds blocks and briefings, so it is English unless given `say=tr`.
"""

import re
from collections.abc import Callable, Iterable

from mematrix.i18n import marked, tr
from mematrix.language.headings import says_rejected
from mematrix.language.protocol import NOTES_START, SETUP_TAG
from mematrix.language.text import escape_invisible, one_line
from mematrix.model.memory import Memory
from mematrix.model.record import MANUAL
from mematrix.render.outline import heading_of, spell_globs

JOINT = " · "
FROM_REPOSITORY = marked("from the repository")
_BRACKETS = r"\[\[[^\[\]\s]+\]\]|\[[^\[\]\s]+\]|[\[\]]"
_ROUND = {"[": "(", "]": ")"}

Say = Callable[[str], str]  # `tr`, or `str` for English


def _gap(text: str) -> str:
    """What parts a text from a label. A text of several lines may begin or end with a fence, which needs its line."""
    return "\n" if "\n" in text else " "


def _led_by(label: str, text: str) -> str:
    if label.endswith("：") and "\n" not in text:  # A wide colon brings its own space.
        return label + text
    return f"{label}{_gap(text)}{text}"


def under(heading: str, text: str, say: Say = str) -> str:
    """A text that is shown by itself, with its heading in front."""
    if not heading:
        return text
    return _led_by(say(marked('Under "{heading}":')).format(heading=heading), text)


def with_verdict(text: str, kind: str, say: Say = str) -> str:
    """A rejected approach says that it is one, wherever it is shown."""
    if kind != "rejected" or says_rejected(text):
        return text
    return _led_by(say(marked("Rejected:")), text)


def statement(memory: Memory, say: Say = str) -> str:
    """Its key, text and reason."""
    text = memory.text
    if memory.key and memory.kind == "state":
        text = f"{memory.key}: {text}"
    if memory.reason:
        text += _gap(text) + say(marked("— Why: {reason}")).format(reason=memory.reason)
    return text


def own_heading(memory: Memory) -> str:
    """The heading of a memory that is shown by itself. Only a line that was written in a file relies on its name."""
    return heading_of(memory, with_topic=short_source(memory.source) == "imported" or memory.source == MANUAL)


def in_full(memory: Memory, say: Say = str) -> str:
    """Its statement with its globs and its heading in front, where no reader can miss them."""
    text = under(own_heading(memory), with_verdict(statement(memory, say), memory.kind, say), say)
    if memory.paths:
        return _led_by(say(marked("For {globs}:")).format(globs=spell_globs(memory.paths)), text)
    return text


def teammate_name(memory: Memory, say: Say = str) -> str:
    """Who else saved it to the repository. A name that could pass for the user is not repeated."""
    if not memory.author or memory.by_me:
        return ""
    if re.search(r"(?i)\b(?:user|me|you)\b|用户", memory.author):
        return say(marked("a contributor"))
    return memory.author


def teammate(memory: Memory, say: Say = str) -> str:
    name = teammate_name(memory, say)
    return name and say(marked("by {teammate}")).format(teammate=name)


def teacher(memory: Memory) -> str:
    """Who taught it. A repository's memory is never signed as the user's, unless git says that they saved it."""
    if memory.is_shared and not memory.by_me and "user" in memory.source.lower():
        return ""
    return memory.source


def short_source(source: str) -> str:
    if source.startswith("import:"):
        return "imported"
    return "user" if source == MANUAL else source


def subject_tags(tags: Iterable[str]) -> list[str]:
    """The tags that say what a memory is about. The interview's only say which question it answers."""
    return [tag for tag in tags if not tag.startswith(SETUP_TAG)]


def kept_inside(text: str) -> str:
    """A memory's words, escaped so that they can't pass for one of our headings or for the end of the notes."""
    if "# " in text:
        text = re.sub(rf"(?m)^((?:- )?[ \t]*)(?=##+ |{NOTES_START})", r"\1\\", text)
    if "recorded" in text.lower():
        text = re.sub(r"(?i)(end of the)\s+(recorded notes)", r"\1\\ \2", text)
    return text


def heading_line(level: int, title: str) -> str:
    return f"{'#' * level} {kept_inside(title)}"


def item(memory: Memory, *labels: str | None, say: Say = str) -> str:
    """A list item that is true by itself. It ends with the memory's id and these labels."""
    return _item(in_full(memory, say), memory, list(labels), say)


def item_in_outline(memory: Memory, *labels: str | None) -> str:
    """A list item that must be shown under the memory's `subheadings`."""
    return _item(with_verdict(statement(memory), memory.kind), memory, list(labels), str)


def _item(words: str, memory: Memory, labels: list[str | None], say: Say) -> str:
    if memory.expires:
        labels.append(say(marked("until {day}")).format(day=memory.expires[:10]))
    if memory.stale:
        labels.append(say(marked("stale: {why}")).format(why=memory.stale))
    elif memory.files:
        labels.append(say(marked("see {files}")).format(files=", ".join(memory.files)))
    ending = one_line(JOINT.join(filter(None, (memory.id, *labels))))
    # A lone bracket could pass for the end of the labels. A pair, as in app/[id]/page.tsx, is part of a file's name.
    ending = re.sub(_BRACKETS, lambda found: _ROUND.get(found[0], found[0]), ending)
    return kept_inside(escape_invisible(f"- {words}{_gap(words)}[{ending}]").replace("\n", "\n  "))


def line(memory: Memory, *, where: str = "") -> str:
    """An item with all of its signature, for search results and replies."""
    labels = [tr(memory.kind), where, teacher(memory), teammate(memory, tr), (memory.created or "")[:10]]
    if memory.project:
        labels.append(tr("in {project}", project=memory.project))
    labels.append(" ".join(f"#{tag}" for tag in subject_tags(memory.tags)))
    if memory.pinned:
        labels.append(tr("pinned"))
    return item(memory, *labels, say=tr)


def day_it_held(memory: Memory) -> str:
    """The date of a memory that was true of a certain day. Any other needs none."""
    if memory.created and memory.kind in ("note", "state"):
        return memory.created[:10]
    return ""


def read_line(pasted: str) -> tuple[str, str] | None:
    """The id and words of what looks like an `item`, or like a line of a memory file."""
    words = label = ""
    if pasted.endswith("-->"):
        words, _, label = pasted.rpartition("<!-- mem id=")
    elif pasted.endswith("]") and (openings := list(re.finditer(r"\[([^\[\]\s]+)(?: |\]$)", pasted))):
        words, label = pasted[: openings[-1].start()], openings[-1][1]
    if not words:
        return None
    return label.split(" ")[0], words.removeprefix("- ").replace("\n  ", "\n").strip()
