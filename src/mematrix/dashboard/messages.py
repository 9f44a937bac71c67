"""Errors and warnings in the page's terms, where the library's own sentences speak of flags or ids."""

from mematrix.errors import MematrixError, NotFoundError, Problem
from mematrix.i18n import marked, sentences, tr

# By a problem's code, what is said instead of its cause and its remedy.
_WORDING = {
    "changed-meanwhile": marked("This memory was changed by someone else meanwhile, so it was left as it is."),
    "dates-reversed": marked("The “From” date is after the “To” date. Swap them."),
    "empty-text": marked("The text is empty, so nothing was saved. To get rid of the memory, use Forget."),
    "no-key": marked("Only a memory that has a key can be a state. Choose another kind."),
    "no-workspace": marked("There is no workspace here. Start the dashboard in the project that this belongs to."),
    "not-archived": marked("That memory is not in the archive. It may have been restored already."),
    "paths-need-project": marked("Paths name a project's files. To change them, start the dashboard in that project."),
}
_ONE_A_LINE = marked("Write one command a line, starting with its program, like `git push --force`.")
# And what is said instead of its remedy alone.
_REMEDIES = {
    "guard-kept": marked("If the new words allow that command, edit the memory and take it out."),
    "leaves-briefing": marked("Pin it to keep it there."),
    "path-outside": marked("Write each path from the project's root, like `src/**`."),
    "pattern-never-matches": _ONE_A_LINE,
    "pattern-too-wide": _ONE_A_LINE,
    "secret": marked("Say where the secret is kept instead. If it is none, tick the box and save again."),
}
# By status, since Werkzeug's own words are English.
_REFUSALS = {
    400: marked("The dashboard did not understand that. Reload the page and try again."),
    404: marked("There is no page at this address."),
    413: marked("That is too much text to send at once. Shorten it."),
}


def worded(trouble: MematrixError | Problem) -> str:
    if isinstance(trouble, NotFoundError):
        return tr("That memory is not there. It may have been forgotten, moved, or reworded in its file.")
    problem = trouble.problem if isinstance(trouble, MematrixError) else trouble
    if problem.code in _WORDING:
        return tr(_WORDING[problem.code])
    return sentences(problem.message, tr(_REMEDIES.get(problem.code, "")) or problem.remedy)


def refusal(status: int) -> str:
    return tr(_REFUSALS.get(status, _REFUSALS[400]))
