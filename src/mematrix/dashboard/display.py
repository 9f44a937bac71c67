"""Small conversions for the templates. They give plain text, never markup, so that everything is escaped."""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from mematrix.agents.registry import AGENTS
from mematrix.dashboard.excerpts import differences, spans
from mematrix.dashboard.messages import worded
from mematrix.features.activity.wording import agent_title, event_title, gist
from mematrix.i18n import marked, tr
from mematrix.language.text import age, escape_invisible
from mematrix.model.kinds import HANDOFF, KINDS
from mematrix.model.memory import Event, Memory
from mematrix.render.lines import own_heading, teacher, teammate

_OTHER_COLOURS = 4
_HANDOFF_TITLES = (marked("Done"), marked("Tried"), marked("Next"), marked("Branch"), marked("Changed"))
_HANDOFF_LINE = re.compile(rf"\n- ({'|'.join(_HANDOFF_TITLES)}): ")
_MONTHS = (
    *(marked("Jan"), marked("Feb"), marked("Mar"), marked("Apr"), marked("May"), marked("Jun")),
    *(marked("Jul"), marked("Aug"), marked("Sep"), marked("Oct"), marked("Nov"), marked("Dec")),
)
_OUR_NAMES = (marked("user"), marked("manual"), marked("global"), marked("project"), marked("timeline"))


def named(name: str) -> str:
    """A source, scope or kind. Only our own are translated, since a file may call one anything."""
    return tr(name) if name in (*_OUR_NAMES, *KINDS, HANDOFF) else escape_invisible(name)


def colour(source: str) -> str:
    """The style sheet's class for a source, which is the same on every page and every day."""
    if (name := source.lower()) in ("user", "manual", *AGENTS):
        return f"hue-{name}"
    return f"other other{zlib.crc32(name.encode(errors='replace')) % _OTHER_COLOURS}"


def doer(event: Event, memory: Memory) -> str:
    """Who did it. An event has no author, so in a repository "user" could be anyone."""
    return teacher(replace(memory, source=event.by, by_me=False))


def handoff_parts(text: str) -> tuple[str, dict[str, list[str]]]:
    """A handoff's goal, and its items under each title."""
    goal, *rest = _HANDOFF_LINE.split(text)
    parts: dict[str, list[str]] = {}
    for title, item in zip(rest[::2], rest[1::2], strict=True):
        parts.setdefault(title, []).append(item)
    return goal, parts


def readable(memory: Memory) -> str:
    """Its text. A handoff's titles are stored in English, and shown in the user's language."""
    if memory.kind != HANDOFF:
        return memory.text
    return _HANDOFF_LINE.sub(lambda found: f"\n- {tr(found[1])}: ", memory.text)


def rewordings(history: list[Event], memory: Memory) -> Iterator[tuple[Event, str, str]]:
    """Each event from the latest back, with the wording until then, if it has one, and the wording that followed."""
    following: dict[str, str] = {}
    for event in reversed(history):
        yield event, _wording(event), following.get(event.into or event.id, _wording(memory))
        if event.text and event.event != "outranked":
            following[event.id] = _wording(event)


def _wording(said: Event | Memory) -> str:
    return " — ".join(filter(None, (said.text, said.reason)))


def month(when: date) -> str:
    return tr(_MONTHS[when.month - 1])


def day(when: date | str) -> str:
    if isinstance(when, str):
        when = datetime.fromisoformat(when)
    return tr("{day} {month} {year}", day=when.day, month=month(when), year=when.year)


def moment(iso: str) -> str:
    return tr("{day}, {time}", day=day(iso), time=iso[11:16])


def ago(iso: str, now: datetime) -> str:
    span = now - datetime.fromisoformat(iso)
    return age(span) if timedelta(minutes=-1) < span < timedelta(days=14) else day(iso)


_DEFINED_HERE = (ago, colour, day, doer, handoff_parts, moment, month, named, readable, rewordings)
_IMPORTED = (agent_title, differences, escape_invisible, event_title, gist, spans, teacher, worded)
FILTERS: dict[str, Callable[..., object]] = {
    **{function.__name__: function for function in (*_DEFINED_HERE, *_IMPORTED)},
    "heading": own_heading,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "teammate": partial(teammate, say=tr),
}
