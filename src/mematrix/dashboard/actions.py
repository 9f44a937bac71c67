"""The buttons. Each makes the same call as a command, and then returns to the page that it was on."""

from collections.abc import Callable
from functools import wraps
from urllib.parse import quote, urlencode

from flask import Flask, redirect, request
from flask.typing import ResponseReturnValue

from mematrix.backend import Backend
from mematrix.dashboard.editor import Form, Refused
from mematrix.dashboard.notices import Notice, Notices
from mematrix.dashboard.pages import memory_page, render, status_of
from mematrix.errors import MematrixError
from mematrix.features.memories.correct import Changed

_LISTS = ("/", "/memories", "/review", "/archive")


def _back(otherwise: str, **said: str) -> ResponseReturnValue:
    """Return to the list that the button was in. A memory's own page may have another id, or address, by now."""
    back = request.form.get("back", "")
    if back.partition("?")[0] not in _LISTS or not back.isprintable():
        back = otherwise
    joint = "&" if "?" in back else "?"
    return redirect(f"{request.script_root}{back}{joint}{urlencode(said)}", 303)


def _unsaved(backend: Backend, form: Form, error: MematrixError | None = None) -> str:
    """The page for an edit that was not saved, which holds all that was typed."""
    with backend.snapshot() as snapshot:
        detail = form.subject(snapshot)
        if not detail:
            return render("gone.html", snapshot, form=form, refused=Refused(error, form.typed, []))
        return memory_page(snapshot, detail, detail.memory.id, Refused(error, form.typed, form.clashes(detail.memory)))


def add_actions(site: Flask, backend: Backend, notices: Notices) -> None:
    def button(action: Callable[[], ResponseReturnValue]) -> Callable[[], ResponseReturnValue]:
        """Serve an action under its own name. No other request runs until it has read the problems."""

        @wraps(action)
        def alone() -> ResponseReturnValue:
            with backend.exclusively():
                return action()

        return site.post(f"/{action.__name__}")(alone)

    def done(did: str, result: Changed) -> ResponseReturnValue:
        token = notices.add(Notice(backend.problems, result.replaced, result.would_stop))
        return _back(f"/memory/{quote(result.memory.id, safe='')}", did=did, id=result.memory.id, notice=token)

    def saving(save: Callable[[Form, Backend], Changed]) -> ResponseReturnValue:
        form = Form()
        try:
            result = save(form, backend)
        except MematrixError as error:
            return _unsaved(backend, form, error), status_of(error)
        return done(result.outcome, result)

    @button
    def forget() -> ResponseReturnValue:
        return done("forgotten", Changed("", backend.forget(request.form["id"]).memories[0]))

    @button
    def restore() -> ResponseReturnValue:
        return done("restored", backend.restore(request.form["id"]))

    @button
    def refresh() -> ResponseReturnValue:
        return done("refreshed", Changed("", backend.refresh(request.form["id"]).memories[0]))

    @button
    def pin() -> ResponseReturnValue:
        return done("pinned", backend.edit(request.form["id"], pin=True))

    @button
    def unpin() -> ResponseReturnValue:
        return done("unpinned", backend.edit(request.form["id"], pin=False))

    @button
    def edit() -> ResponseReturnValue:
        return saving(Form.save)

    @button
    def draft() -> ResponseReturnValue:
        """Shows a draft whose memory is no longer at its address. It saves nothing."""
        return _unsaved(backend, Form())

    @button
    def remember() -> ResponseReturnValue:
        return saving(Form.save_as_new)

    @button
    def decide() -> ResponseReturnValue:
        with backend.snapshot() as snapshot:
            item = next((one for one in snapshot.overview.agenda.items if one.key == request.form["key"]), None)
        if not item:
            return _back("/review", did="settled")
        decision = backend.decide(item, request.form["choice"])
        subject = item.finding.memories[-1 if request.form["choice"] == "forget" else 0]
        notice = Notice(backend.problems, decision=decision, about=subject.text)
        return _back("/review", did="decided", notice=notices.add(notice))

    @button
    def undo() -> ResponseReturnValue:
        token = request.form["notice"]
        if not (decision := notices[token].decision):
            return _back("/review", did="spent")
        try:
            backend.undo(decision)
        except MematrixError as error:
            if error.problem.code != "changed-since":
                raise
            notices[token].is_offered = False
            return _back("/review", did="not-undone", notice=notices.add(Notice((error.problem,))))
        notices[token].decision = None
        return _back("/review", did="undone", notice=notices.add(Notice(backend.problems)))
