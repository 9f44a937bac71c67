"""`review`: what needs a decision. `finding.py` runs the checks, and `choices.py` carries out the decisions."""

from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.record import Record


def tied_to_files(view: View) -> list[Record]:
    return [record for record in view.select(Filter(with_files=True)) if view.is_here(record)]


def stale(view: View) -> list[Record]:
    return list(filter(view.presenter.stale, tied_to_files(view)))
