"""`projects`."""

from mematrix.cli import options
from mematrix.cli.output import opened, say, say_json
from mematrix.cli.tables import print_table
from mematrix.features.projects.listing import KnownProject
from mematrix.i18n import tr
from mematrix.language.text import one_line, short_path


def projects(as_json: options.Json = False) -> None:
    """List the projects that this machine knows, with how much is remembered of each.

    Example: `mematrix projects`
    """
    with opened() as memory:
        result = memory.projects()
        if as_json:
            say_json(result)
        elif result.projects:
            print_table([tr("project"), tr("shared"), tr("personal"), tr("folder")], list(map(_row, result.projects)))
        else:
            say(tr("No project is known yet. One is noted when you remember something in it.") + "\n")


def _row(project: KnownProject) -> list[str]:
    folder = short_path(project.root, None) if project.root else tr("(not seen on this machine)")
    shared = f"{project.shared:,}" if project.workspace else "-"
    if project.current:
        folder = tr("{folder} (here)", folder=folder)
    if project.gone:
        folder = tr("{folder} (gone)", folder=folder)
    return [one_line(project.name), shared, f"{project.personal:,}", one_line(folder)]
