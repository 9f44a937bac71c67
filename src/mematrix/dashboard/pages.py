"""The pages that change nothing."""

from functools import partial
from itertools import groupby
from urllib.parse import urlencode

from flask import Flask, render_template, request

from mematrix.backend import Backend
from mematrix.dashboard import charts, editor
from mematrix.errors import MematrixError, NotFoundError, UsageError
from mematrix.features.overview.detail import Detail
from mematrix.features.overview.snapshot import NOTHING, Snapshot, findings_page
from mematrix.features.review.titles import BY_WORDS, CHECKS
from mematrix.i18n import tr
from mematrix.language.text import short_path
from mematrix.model.kinds import KINDS
from mematrix.model.place import SCOPES

_FILTERS = ("q", "scope", "kind", "source", "tag", "since", "until", "project", "author", "pinned", "paths")
# What a change leaves in the address, to be announced once.
_NOTICE = ("did", "id", "notice")


def here(**changes: object) -> str:
    """This page's address below the token, with some of its arguments changed or, if None, dropped."""
    arguments = {name: value for name, value in request.args.items() if name not in _NOTICE} | changes
    query = urlencode({name: value for name, value in arguments.items() if value})
    return f"{request.path}?{query}" if query else request.path


def link(**changes: object) -> str:
    return request.script_root + here(**changes)


def status_of(error: MematrixError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, UsageError):
        return 400
    return 409


def _number(name: str = "page") -> int:
    return request.args.get(name, 1, type=int)


def render(template: str, snapshot: Snapshot, **values: object) -> str:
    project = snapshot.project
    return render_template(
        template,
        overview=snapshot.overview,
        version=snapshot.version,
        now=snapshot.now,
        project=project,
        warnings=snapshot.problems,
        store=snapshot.store_folder,
        short_path=partial(short_path, here=project.root if project else None),
        **values,
    )


def memory_page(snapshot: Snapshot, detail: Detail, given: str, refused: editor.Refused | None = None) -> str:
    """One memory, which was asked for by the id `given`. After a `refused` edit, its form holds what was typed."""
    shown = editor.as_shown(detail)
    form = shown | refused.typed if refused else shown
    curve = charts.curve(detail.curve, snapshot.now)
    return render(
        "memory.html",
        snapshot,
        detail=detail,
        curve=curve,
        arrival=snapshot.arrival(detail),
        given=given,
        shown=shown,
        form=form,
        refused=refused,
        kinds=KINDS,
    )


def add_pages(site: Flask, backend: Backend) -> None:
    @site.get("/")
    def home() -> str:
        with backend.snapshot() as snapshot:
            calendar = charts.calendar(snapshot.overview.days, snapshot.now.date(), request.args.get("year", type=int))
            return render("home.html", snapshot, calendar=calendar)

    @site.get("/memories")
    def memories() -> tuple[str, int]:
        asked = {name: request.args.get(name, "").strip() for name in _FILTERS}
        with backend.snapshot() as snapshot:
            page = partial(render, "memories.html", snapshot, asked=asked, scopes=SCOPES)
            try:
                found = snapshot.browse(asked["q"], asked, _number())
            except UsageError as error:
                return page(found=NOTHING, error=error), 400
            return page(found=found, error=None), 200

    @site.get("/memory/<path:given>")
    def memory(given: str) -> str:
        with backend.snapshot() as snapshot:
            return memory_page(snapshot, snapshot.detail(given), given)

    @site.get("/review")
    def review() -> str:
        about = request.args.get("about")
        with backend.snapshot() as snapshot:
            items = [item for item in snapshot.overview.agenda.items if not about or item.is_about(about)]
            sections = []
            for check, group in groupby(items, key=lambda item: item.finding.check):
                sections.append((check, tr(CHECKS[check]), findings_page(list(group), _number(check))))
            return render("review.html", snapshot, sections=sections, total=len(items), about=about, by_words=BY_WORDS)

    @site.get("/archive")
    def archive() -> str:
        with backend.snapshot() as snapshot:
            return render("archive.html", snapshot, page=snapshot.archive(_number()))

    @site.get("/activity")
    def activity() -> str:
        with backend.snapshot() as snapshot:
            page, elsewhere = snapshot.activity(_number(), all_projects="all" in request.args)
            return render("activity.html", snapshot, page=page, elsewhere=elsewhere)

    @site.get("/version")
    def version() -> dict[str, str]:
        return {"version": backend.version()}
