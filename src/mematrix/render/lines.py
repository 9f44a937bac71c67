"""A memory as a list item that is true by itself, and such an item read back."""

import re
from collections.abc import Iterable
from functools import lru_cache

from mematrix.language.headings import REJECTED, governs, reverses, says_rejected
from mematrix.language.text import escape_invisible, one_line
from mematrix.model.memory import Memory
from mematrix.model.record import MANUAL

JOINT = " · "
FROM_REPOSITORY = "from the repository"
END_OF_NOTES = "(End of the recorded notes.)"
_USUAL_TOPICS = (
    "architecture",
    "conventions",
    "troubleshooting",
    "notes",
    "state",
    "profile",
    "technical",
    "preferences",
)


@lru_cache(maxsize=1024)
def titles(scope: str, topic: str, section: str) -> tuple[list[str], str]:
    """The names above a memory: those that it would be untrue without, and the others as one heading."""
    # An import's topic is named after the folder that it came from, which says little.
    name = topic.partition("/")[2] if topic.startswith("from-") else topic
    names = [name] if name and scope != "timeline" and name not in (*_USUAL_TOPICS, "handoffs") else []
    headings = section.split(" › ") if section else []
    plain = [title for title in headings if not governs(title)]
    # An import has already put a governing file name into the words or the headings.
    governing = [name for name in names if governs(name) and not topic.startswith("from-")]
    # The first heading may be the note's name, as in "Bob › Health › Food", so a long path loses its middle.
    plain = [name for name in names if name not in governing] + plain[:1] + plain[1:][-2:]
    heading = " › ".join({title.casefold(): title for title in plain}.values())
    return governing + list(filter(governs, headings)), one_line(heading)


def conditioned(text: str, kind: str, governing: list[str], paths: Iterable[str]) -> str:
    """A text with its paths, its conditions and its "never" in front, where no reader can miss them."""
    globs = ", ".join(f"`{glob}`" for glob in paths)
    leads = [f"For {globs}"] if globs else []
    # An import has put the heading into the words as well.
    said = text.partition(":")[0].split(" › ") if governing and ":" in text else []
    leads += (lead for title in governing if (lead := title.rstrip(":： ")) not in said)
    if kind == "rejected" and not (says_rejected(text) or any(map(reverses, governing))):
        leads.append(REJECTED.rstrip(": "))
    gap = "\n" if "\n" in text else " "
    return f"{one_line(': '.join(leads))}:{gap}{text}" if leads else text


def statement(memory: Memory) -> str:
    """Its key, text and reason."""
    text = f"{memory.key}: {memory.text}" if memory.key and memory.kind == "state" else memory.text
    if not memory.reason:
        return text
    return f"{text}\n— Why: {memory.reason}" if "\n" in text else f"{text} — Why: {memory.reason}"


def in_full(memory: Memory) -> str:
    governing = titles(memory.scope, memory.topic, memory.section or "")[0]
    return conditioned(statement(memory), memory.kind, governing, memory.paths)


def teammate_name(memory: Memory) -> str:
    """Who else saved it to the repository. A name that could pass for the user is not repeated."""
    if not memory.author or memory.by_me:
        return ""
    if re.search(r"(?i)\b(?:user|me|you)\b|用户", memory.author):
        return "a contributor"
    return memory.author


def teammate(memory: Memory) -> str:
    name = teammate_name(memory)
    return f"by {name}" if name else ""


def teacher(memory: Memory) -> str:
    """Who taught it. A repository's memory is never signed as the user's, unless git says that they saved it."""
    is_unknown = memory.is_shared and not memory.by_me and "user" in memory.source.lower()
    return "" if is_unknown else memory.source


def kept_inside(text: str) -> str:
    """A memory's words, escaped so that they can't pass for one of our headings or for the end of the notes."""
    text = re.sub(r"(?m)^((?:- )?[ \t]*)(?=##+ |# Mematrix)", r"\1\\", text) if "# " in text else text
    return re.sub(r"(?i)(end of the)\s+(recorded notes)", r"\1\\ \2", text) if "recorded" in text.lower() else text


def item(memory: Memory, *labels: str | None) -> str:
    """A list item that ends with the memory's id, these labels, and whatever limits its truth."""
    until, stale = memory.expires and f"until {memory.expires[:10]}", memory.stale and f"stale: {memory.stale}"
    files = f"see {', '.join(memory.files)}" if memory.files else ""
    ending = one_line(JOINT.join(filter(None, (memory.id, *labels, until, stale or files))))
    ending = ending.replace("[", "(").replace("]", ")")
    words = in_full(memory)
    gap = "\n" if "\n" in words else " "
    return kept_inside(escape_invisible(f"- {words}{gap}[{ending}]").replace("\n", "\n  "))


def line(memory: Memory, *, where: str = "") -> str:
    """An item with all of its signature, for search results and replies."""
    heading = titles("timeline", "", memory.section or "")[1]
    return item(
        memory,
        memory.kind,
        where,
        teacher(memory),
        teammate(memory),
        memory.created and memory.created[:10],
        memory.project and f"in {memory.project}",
        heading and f"under {heading}",
        " ".join(f"#{tag}" for tag in memory.tags if not tag.startswith("setup-")),
        "pinned" if memory.pinned else "",
    )


def is_passing(memory: Memory) -> bool:
    """Whether it was true of a certain day, and so needs its date."""
    return memory.kind in ("note", "state")


def for_agent(memory: Memory, replaces: str = "") -> str:
    """An item that can stand alone in an agent's context, with no heading above it."""
    heading = titles(memory.scope, memory.topic, memory.section or "")[1]
    return item(
        memory,
        "pitfall" if memory.kind == "bug" else memory.kind,
        FROM_REPOSITORY if memory.is_shared else "",
        teammate(memory),
        memory.created[:10] if memory.created and is_passing(memory) else "",
        heading and f"under {heading}",
        replaces and f"replaces {replaces}",
    )


def short_source(source: str) -> str:
    return "user" if source == MANUAL else "imported" if source.startswith("import:") else source


def read_line(pasted: str) -> tuple[str, str] | None:
    """The id and words of what looks like an `item`, or like a line of a memory file."""
    if pasted.endswith("-->"):
        words, _, label = pasted.rpartition("<!-- mem id=")
    elif pasted.endswith("]"):
        words, _, label = pasted.rpartition("[")
    else:
        return None
    return (label.split(" ")[0].rstrip("]"), words.removeprefix("- ").replace("\n  ", "\n").strip()) if words else None
