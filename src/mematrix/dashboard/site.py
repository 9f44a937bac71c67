"""The Flask application: its settings, its headers and its error pages."""

import os

from flask import Flask, Response, render_template
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from mematrix.backend import Backend
from mematrix.dashboard import actions, display, pages
from mematrix.dashboard.messages import refusal, worded
from mematrix.dashboard.notices import Notices
from mematrix.errors import MematrixError
from mematrix.i18n import listed, plural, sentences, spoken, tr
from mematrix.model.limits import MIB

_HEADERS = {
    # Templates escape every memory. Should one slip through, it still can't run or load anything.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_site(memory: Backend) -> Flask:
    # Flask would ask the import system for the folder, which a frozen executable answers differently.
    folder = os.path.dirname(os.path.abspath(__file__))
    site = Flask(__name__, root_path=folder, instance_path=folder)
    site.config.update(MAX_CONTENT_LENGTH=4 * MIB, MAX_FORM_MEMORY_SIZE=4 * MIB)
    site.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    site.jinja_env.filters.update(display.FILTERS)
    notices = Notices()
    site.jinja_env.globals.update(link=pages.link, here=pages.here, notices=notices)
    site.jinja_env.globals.update(tr=tr, plural=plural, listed=listed, sentences=sentences, spoken=spoken)
    pages.add_pages(site, memory)
    actions.add_actions(site, memory, notices)

    @site.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @site.errorhandler(MematrixError)
    def refuse(error: MematrixError) -> tuple[str, int]:
        return render_template("problem.html", said=worded(error)), pages.status_of(error)

    @site.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[str, int]:
        return render_template("problem.html", said=refusal(error.code or 500)), error.code or 500

    @site.errorhandler(Exception)
    def apologise(error: Exception) -> tuple[str, int]:
        if os.environ.get("MEMATRIX_DEBUG"):
            site.logger.exception("A page failed")
        remedy = tr("This is a bug in Mematrix. Start it again with MEMATRIX_DEBUG=1 for the details to report.")
        return render_template("problem.html", said=f"{type(error).__name__}: {error}\n{remedy}"), 500

    return site
