"""The buttons. Each runs the same use case as a command, and then returns to the page that it was on."""

from urllib.parse import quote, urlencode

from flask import Flask, redirect, request
from flask.typing import ResponseReturnValue

from mematrix.api import Mematrix
from mematrix.dashboard.editor import Form
from mematrix.dashboard.notices import Notice, Notices
from mematrix.dashboard.pages import memory_page, render, status_of
from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.memories import correct, forget
from mematrix.features.memories.restore import restore as bring_back
from mematrix.features.overview.watcher import Watcher
from mematrix.features.review.choices import decide
from mematrix.model.memory import Memory

_LISTS = ("/", "/memories", "/review", "/archive")


def _back(otherwise: str, **said: str) -> ResponseReturnValue:
    """Return to the list that the button was in. A memory's own page may have another id, or address, by now."""
    back = request.form.get("back", "")
    if back.partition("?")[0] not in _LISTS or not back.isprintable():
        back = otherwise
    return redirect(f"{request.script_root}{back}{'&' if '?' in back else '?'}{urlencode(said)}", 303)


def _unsaved(watcher: Watcher, form: Form, error: MematrixError | None) -> ResponseReturnValue:
    """The page for an edit that was not saved, which holds all that was typed."""
    with watcher.look() as look:
        record = form.subject(look.view)
        refused = form.refusal(error, record)
        html = (
            memory_page(look, record.id, refused) if record else render("gone.html", look, form=form, refused=refused)
        )
        return html, status_of(error) if error else 200


def add_actions(site: Flask, memory: Mematrix, watcher: Watcher, notices: Notices) -> None:
    def done(caller: Caller, did: str, subject: Memory, archived: tuple[Memory, ...] = ()) -> ResponseReturnValue:
        token = notices.add(Notice(tuple(caller.problems.values()), archived))
        return _back(f"/memory/{quote(subject.id, safe='')}", did=did, id=subject.id, notice=token)

    @site.post("/forget", endpoint="forget")
    def forget_one() -> ResponseReturnValue:
        with memory._call() as caller:
            return done(caller, "forgotten", forget.forget(caller, (request.form["id"],)).memories[0])

    @site.post("/restore")
    def restore() -> ResponseReturnValue:
        with memory._call() as caller:
            result = bring_back(caller, request.form["id"])
            return done(caller, "restored", result.memory, result.replaced)

    @site.post("/refresh")
    def refresh() -> ResponseReturnValue:
        with memory._call() as caller:
            return done(caller, "refreshed", correct.refresh(caller, (request.form["id"],)).memories[0])

    @site.post("/pin")
    @site.post("/unpin", endpoint="unpin", defaults={"wanted": False})
    def pin(wanted: bool = True) -> ResponseReturnValue:
        with memory._call() as caller:
            result = correct.edit(caller, request.form["id"], correct.Changes(pin=wanted))
            return done(caller, "pinned" if wanted else "unpinned", result.memory, result.replaced)

    @site.post("/edit")
    def edit() -> ResponseReturnValue:
        form = Form()
        try:
            with memory._call() as caller:
                result = form.save(caller)
                return done(caller, result.outcome, result.memory, result.replaced)
        except MematrixError as error:
            return _unsaved(watcher, form, error)

    @site.post("/draft")
    def draft() -> ResponseReturnValue:
        """Shows a draft whose memory is no longer at its address. It saves nothing."""
        return _unsaved(watcher, Form(), None)

    @site.post("/remember")
    def remember() -> ResponseReturnValue:
        form = Form()
        try:
            with memory._call() as caller:
                result = form.save_as_new(caller)
                did = "duplicate" if result.outcome == "duplicate" else "edited"
                return done(caller, did, result.memory, result.replaced)
        except MematrixError as error:
            return _unsaved(watcher, form, error)

    @site.post("/decide", endpoint="decide")
    def decide_one() -> ResponseReturnValue:
        with watcher.look() as look:
            concern = next((one for one in look.overview.concerns.found if one.key == request.form["key"]), None)
        if not concern:
            return _back("/review", did="settled")
        with memory._call() as caller:
            decision = decide(caller, concern, request.form["choice"])
            notice = Notice(tuple(caller.problems.values()), decision=decision, about=concern.records[0].text)
            return _back("/review", did="decided", notice=notices.add(notice))

    @site.post("/undo")
    def undo() -> ResponseReturnValue:
        if not (decision := notices.take_decision(request.form["notice"])):
            return _back("/review", did="spent")
        with memory._call() as caller:
            decision.undo(caller)
            return _back("/review", did="undone", notice=notices.add(Notice(tuple(caller.problems.values()))))
