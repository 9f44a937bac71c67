"""Options that several commands share, so that they can't disagree."""

from typing import Annotated

from typer import Argument, Option

from mematrix.model.kinds import KINDS

Json = Annotated[bool, Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and write nothing.")]
AllowSecret = Annotated[bool, Option("--allow-secret", help="Save it even if it looks like a password or key.")]
NoTrack = Annotated[bool, Option("--no-track", help="Don't count this as a hit.")]
Id = Annotated[str, Argument(metavar="ID", help="A memory's id, or any unique start of it.")]
Ids = Annotated[list[str], Argument(metavar="ID...", help="Memories' ids, or any unique start of each.")]

Kind = Annotated[str | None, Option("--kind", metavar="KIND", help=f"One of {', '.join(KINDS)}.")]
To = Annotated[
    str | None,
    Option(
        "--to",
        metavar="TOPIC",
        help="profile, technical, preferences, timeline, architecture, conventions, troubleshooting, global/NAME or "
        "project/NAME.",
    ),
]
Key = Annotated[str | None, Option("--key", metavar="KEY", help="Make it a state: the key's latest value wins.")]
Reason = Annotated[str | None, Option("--reason", metavar="TEXT", help="Why it is so.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="A tag. Repeatable.")]
Source = Annotated[
    str | None, Option("--source", metavar="NAME", help="Who teaches it. By default the agent, or user.")
]
Expires = Annotated[str | None, Option("--expires", metavar="DATE", help="When it stops being true: 2026-07-13, 7d.")]
Files = Annotated[
    list[str] | None,
    Option(
        "--file",
        metavar="PATH",
        help="Mark it stale if this project file goes, or loses a name it mentions. Repeatable.",
    ),
]
Paths = Annotated[
    list[str] | None, Option("--path", metavar="GLOB", help="It applies only to these files: 'src/api/**'. Repeatable.")
]
NeededFor = Annotated[
    str | None, Option("--needed-for", metavar="TEXT", help="The tasks, questions and symptoms for which it is needed.")
]
Before = Annotated[
    list[str] | None,
    Option("--before", metavar="PATTERN", help="Stop this command once in a session, to remind the agent. Repeatable."),
]
Block = Annotated[
    list[str] | None,
    Option("--block", metavar="PATTERN", help="Stop this command every time: 'git push --force'. Repeatable."),
]
Private = Annotated[bool, Option("--private", help="Keep it in your own memory, for this project only.")]
Everywhere = Annotated[bool, Option("--everywhere", help="Keep it in your own memory, for every project.")]
Pin = Annotated[bool, Option("--pin", help="Always put it in the briefing.")]
AllProjects = Annotated[bool, Option("--all-projects", help="Include every project that this machine knows.")]

Since = Annotated[str | None, Option("--since", metavar="DATE", help="From this day on: 2026-07-13, yesterday, 7d.")]
Until = Annotated[str | None, Option("--until", metavar="DATE", help="Up to and including this day.")]
Scope = Annotated[str | None, Option("--scope", metavar="SCOPE", help="Only global, timeline or project.")]
OfKinds = Annotated[
    list[str] | None, Option("--kind", metavar="KIND", help="Only this kind. Repeat it for any of several.")
]
WithTags = Annotated[
    list[str] | None, Option("--tag", metavar="TAG", help="Only with this tag. Repeat it for all of several.")
]
FromSource = Annotated[str | None, Option("--source", metavar="NAME", help="Only what this agent or person taught.")]
