"""Which memories explain a failed command. Usually none does. docs/search.md explains the rule."""

import re

from mematrix.language.tokens import fold, phrase_terms
from mematrix.language.words import STOP_WORDS
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.search.prompts import candidates, error_lines
from mematrix.search.query import Query

MOST = 3
_ERRORS, _ENDING, _COMMAND = 900, 300, 200  # characters that are searched for
_RUN = 3
_NAME = re.compile(r"(?a)(?<![\w/])(?:[A-Z][a-z]+){3,}\b(?![./])")


def for_failure(view: View, command: str, output: str) -> list[Record]:
    """The memories that quote what is distinctive in a command's output, best first.

    It may be given any output, where an agent does not say whether the command failed. If no line of it reports an
    error, nothing is searched. `looks_like_failure` tells that without a view.
    """
    if not (errors := error_lines(output)):
        return []
    gist = "\n".join(("\n".join(errors)[:_ERRORS], output[-_ENDING:]))
    runs, names = _runs(gist), set(_NAME.findall(gist))
    found = candidates(view, Query(f"{gist}\n{command[:_COMMAND]}", None, is_prompt=True), None)
    shared = {one: len(runs & _runs(one.text)) + len(names & set(_NAME.findall(one.record.text))) for one in found}
    return [one.record for one in sorted(shared, key=shared.__getitem__, reverse=True) if shared[one]][:MOST]


def looks_like_failure(output: str) -> bool:
    return bool(error_lines(output))


def _runs(text: str) -> set[tuple[str, ...]]:
    terms = phrase_terms(fold(text))
    runs = (terms[start : start + _RUN] for start in range(len(terms) - _RUN + 1))
    return {run for run in runs if sum(term not in STOP_WORDS and not term.isdigit() for term in run) > 1}
