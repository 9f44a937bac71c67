"""The pages that only look."""

from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from flask import Flask, render_template, request

from mematrix.dashboard import charts, editor
from mematrix.errors import MematrixError, NotFoundError, UsageError
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.recall import make_filter
from mematrix.features.overview import summary
from mematrix.features.overview.matches import Matcher
from mematrix.features.overview.watcher import Look, Watcher
from mematrix.features.review.choices import choices_for
from mematrix.features.review.concerns import Concern
from mematrix.features.review.titles import CHECKS
from mematrix.language.text import short_path
from mematrix.ledger.counting import Page, page_of
from mematrix.model.filters import Filter
from mematrix.model.kinds import KINDS
from mematrix.model.place import SCOPES

_FILTERS = ("q", "scope", "kind", "source", "tag", "since", "until", "project", "author", "pinned", "paths")
# What a change leaves in the address, to be announced once.
_NOTICE = ("did", "id", "notice")
_CONCERNS_A_PAGE = 10


def here(**changes: object) -> str:
    """This page's address below the token, with some of its arguments changed or, if None, dropped."""
    arguments = {name: value for name, value in request.args.items() if name not in _NOTICE} | changes
    query = urlencode({name: value for name, value in arguments.items() if value})
    return f"{request.path}?{query}" if query else request.path


def link(**changes: object) -> str:
    return request.script_root + here(**changes)


def status_of(error: MematrixError) -> int:
    return 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, UsageError) else 409


def _number(name: str = "page") -> int:
    return request.args.get(name, 1, type=int)


def render(template: str, look: Look, **values: object) -> str:
    project = look.caller.project
    values |= {"overview": look.overview, "version": look.version, "now": look.view.now, "project": project}
    values |= {"warnings": list(look.caller.problems.values()), "store": look.caller.store.folder}
    shortened = partial(short_path, here=project.root if project else None)
    return render_template(template, present=partial(present_any, look.view), short_path=shortened, **values)


def _concerns_about(look: Look, memory_id: str) -> list[Concern]:
    return [one for one in look.overview.concerns.found if any(record.id == memory_id for record in one.records)]


def memory_page(look: Look, given: str, refused: editor.Refused | None = None) -> str:
    """One memory. After an edit that was `refused`, its form holds what was typed."""
    detail = summary.detail(look.view, given)
    shown = editor.as_shown(look.view, detail.record)
    return render(
        "memory.html",
        look,
        detail=detail,
        curve=charts.curve(detail.curve, look.view.now),
        concerns=_concerns_about(look, detail.memory.id),
        given=given,
        shown=shown,
        form=shown | (refused.typed if refused else {}),
        refused=refused,
        kinds=KINDS,
    )


def _filter(look: Look, asked: dict[str, str]) -> Filter:
    options = {name: asked[name] or None for name in ("since", "until", "scope", "kind", "source")}
    return replace(
        make_filter(look.caller, tags=asked["tag"] or None, **options),
        pinned=bool(asked["pinned"]),
        with_paths=bool(asked["paths"]),
        author=asked["author"] or None,
        project=asked["project"] or None,
    )


def add_pages(site: Flask, watcher: Watcher) -> None:
    @site.get("/")
    def home() -> str:
        with watcher.look() as look:
            calendar = charts.calendar(look.overview.days, look.view.now.date(), request.args.get("year", type=int))
            return render("home.html", look, calendar=calendar)

    @site.get("/memories")
    def memories() -> tuple[str, int]:
        asked = {name: request.args.get(name, "").strip() for name in _FILTERS}
        with watcher.look() as look:
            try:
                page, weak = summary.browse(look.caller, look.view, asked["q"], _filter(look, asked), _number())
                error = None
            except UsageError as refusal:
                page, weak, error = Page([], 0, 1, 1), set(), refusal
            html = render(
                "memories.html",
                look,
                page=page,
                asked=asked,
                error=error,
                weak=weak,
                matcher=Matcher(asked["q"], look.view.now.date()) if asked["q"] and page.items else None,
                is_cut=bool(asked["q"]) and page.total >= summary.MOST_MATCHES,
                scopes=SCOPES,
            )
            return html, 400 if error else 200

    @site.get("/memory/<path:given>")
    def memory(given: str) -> str:
        with watcher.look() as look:
            return memory_page(look, given)

    @site.get("/review")
    def review() -> str:
        with watcher.look() as look:
            about = request.args.get("about")
            found = _concerns_about(look, about) if about else look.overview.concerns.found
            sections = []
            for check, title in CHECKS.items():
                name = "pairs" if check == "contradiction" else check  # its anchor, and the argument that pages it
                if some := [one for one in found if one.check == check]:
                    sections.append((check, name, title, page_of(some, _number(name), _CONCERNS_A_PAGE)))
            return render(
                "review.html", look, sections=sections, total=len(found), about=about, choices_for=choices_for
            )

    @site.get("/archive")
    def archive() -> str:
        with watcher.look() as look:
            return render("archive.html", look, page=page_of(look.overview.archive, _number()))

    @site.get("/version")
    def version() -> dict[str, str]:
        return {"version": watcher.version()}
