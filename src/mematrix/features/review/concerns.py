"""A concern is one thing that needs a decision. It becomes a `Finding` when it is shown to a program."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b

from mematrix.i18n import sentences, tr
from mematrix.ledger.view import View
from mematrix.model.record import Record, milliseconds
from mematrix.store.disk.layout import Store

# Leaving a note where it is answers both of the checks that offer to move it.
_SAME_QUESTION = {"recalled": "lasting"}


@dataclass(frozen=True, slots=True)
class Concern:
    check: str
    records: tuple[Record, ...]  # one memory, or an earlier and a later one
    problem: str
    remedy: str  # the commands that settle it
    moved: Record | None = None  # what the memory would be after the move that is offered

    @property
    def key(self) -> str:
        """Names this concern on every machine, until one of its memories changes."""
        return key_of(self.check, self.records)


def of_pair(check: str, earlier: Record, later: Record, problem: str, remedy: str) -> Concern:
    """Every pair is a guess, so the answer that loses nothing comes before `remedy`, a `marked` sentence."""
    ids = {"earlier": earlier.id, "later": later.id}
    keep_both = tr("To keep both, run `mematrix review --dismiss {earlier} {later}`.", **ids)
    return Concern(check, (earlier, later), problem, sentences(keep_both, tr(remedy, **ids)))


def digest(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=8).hexdigest()


def fingerprint(record: Record) -> str:
    """Changes when the memory does. The id is left out, since a hand-written line gets a new one when it is signed."""
    words = (record.text, record.reason, record.key, record.section, *record.paths)
    # A timeline entry's day is in its place, and a hand-written one's time depends on the machine's time zone.
    learned = 0 if record.is_timeline else milliseconds(record.at)
    return digest(*words, record.kind, record.place, record.project, learned)


def key_of(check: str, records: Iterable[Record]) -> str:
    """A pair has one key whichever check raised it, so that switching the model on or off asks nothing twice."""
    prints = sorted(map(fingerprint, records))
    return f"{'pair' if len(prints) > 1 else _SAME_QUESTION.get(check, check)}-{digest(*prints)}"


def store_of(view: View, records: Iterable[Record]) -> Store:
    """Where a dismissal is kept. Only one that is about the project's memories alone may be the project's."""
    if view.project and all(one.is_shared and not view.queries.is_kept(one) for one in records):
        return view.project.store
    return view.user.store
