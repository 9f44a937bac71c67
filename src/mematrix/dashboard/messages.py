"""Errors and warnings in the page's terms, where the library's own sentences speak of flags or ids."""

from mematrix.errors import MematrixError, NotFoundError, Problem, SecretError

_ONE_A_LINE = "Write one command a line, starting with its program, like `git push --force`."
# By a problem's code: its cause and its remedy. None keeps the library's cause.
_WORDING: dict[str, tuple[str | None, str]] = {
    "changed-meanwhile": ("This memory was changed by someone else meanwhile, so it was left as it is.", ""),
    "dates-reversed": ("The “From” date is after the “To” date.", "Swap them."),
    "empty-text": ("The text is empty, so nothing was saved.", "To get rid of the memory, use Forget."),
    "guard-kept": (None, "If the new words allow that command, edit the memory and take it out."),
    "leaves-briefing": (None, "Pin it to keep it there."),
    "no-key": ("Only a memory that has a key can be a state.", "Choose another kind."),
    "no-workspace": (
        "This belongs to a project's workspace, and there is none here.",
        "Start the dashboard in that project.",
    ),
    "not-archived": ("That memory is not in the archive.", "It may have been restored already."),
    "path-outside": (None, "Write each path from the project's root, like `src/**`."),
    "paths-need-project": (
        "Paths name a project's files, and the dashboard was started outside any project.",
        "Leave them as they were, or start it in the project.",
    ),
    "pattern-never-matches": (None, _ONE_A_LINE),
    "pattern-too-wide": (None, _ONE_A_LINE),
}


def worded(trouble: MematrixError | Problem) -> str:
    if isinstance(trouble, NotFoundError):
        return "That memory is not there. It may have been forgotten, moved, or reworded in its file."
    if isinstance(trouble, SecretError):
        return f"{trouble.message} Say where the secret is kept instead. If it is none, tick the box and save again."
    problem = trouble.problem if isinstance(trouble, MematrixError) else trouble
    cause, remedy = _WORDING.get(problem.code, (None, problem.remedy))
    return f"{cause or problem.message} {remedy}".rstrip()
