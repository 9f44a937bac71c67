"""Keeping a reply within its budget, and saying what was left out."""

from collections.abc import Callable, Sequence

from mematrix.i18n import plural, sentences, tr
from mematrix.language.text import count, size
from mematrix.model.memory import Memory
from mematrix.render import lines

# The most that the subjects left out may take: so many bytes, and this share of the budget.
_SUBJECT_BYTES, _SUBJECT_SHARE = 480, 0.06

Rendered = tuple[list[Memory], str]


def fit(
    lay_out: Callable[[float], Rendered],
    total: int,
    budget: int | None,
    how: str,
    about: Callable[[list[Memory], float], str] | None = None,
    least_bytes: int = 0,
) -> Rendered:
    """Lay memories out within a budget that also holds a line on those left out.

    `about` names their subjects. `least_bytes` is what all of them would take at the very least.
    """

    def left_out(number: int, names: str = "") -> str:
        if names:  # Only the briefing has these, and it is in English.
            return f"\n{count(number, 'more memory', 'more memories')} left out, about: {names}. {how}\n"
        counted = plural(number, "{n} more memory left out.", "{n} more memories left out.")
        return f"\n{sentences(counted, how)}\n"

    room = float("inf") if budget is None else budget
    kept, text = list[Memory](), ""
    if least_bytes <= room:
        kept, text = lay_out(room)
    if len(kept) == total:
        return kept, text
    for_names = min(_SUBJECT_BYTES, room * _SUBJECT_SHARE) if about else 0
    if budget is not None:
        kept, text = lay_out(room - size(left_out(total)) - for_names)
    number = total - len(kept)
    spare = min(_SUBJECT_BYTES, room - size(text + left_out(number, " ")))
    endings = (left_out(number, about(kept, spare) if about else ""), tr("{n} left out.\n", n=number), "")
    return kept, (text + next(ending for ending in endings if size(text + ending) <= room)).lstrip("\n")


def lay_out_results(memories: Sequence[Memory], room: float) -> Rendered:
    """Search results, best first."""
    kept, texts = [], []
    for memory in memories:
        where = f"{memory.scope}/{memory.topic}"
        if memory.is_timeline:
            where = memory.scope
        elif memory.is_shared:
            where += lines.JOINT + tr(lines.FROM_REPOSITORY)
        text = lines.line(memory, where=where)
        if size(text) < room:
            room -= size(text) + 1
            kept.append(memory)
            texts.append(f"{text}\n")
    return kept, "".join(texts)
