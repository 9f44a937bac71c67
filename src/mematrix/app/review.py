"""What a person should look at."""

from mematrix.app.view import View
from mematrix.core.contradictions import likely_contradictions
from mematrix.core.positions import FIRST_ARCHIVED, FIRST_TOPIC
from mematrix.core.record import Record


def contradictions(view: View) -> list[tuple[Record, Record]]:
    """Lasting memories that seem to disagree, the older of each pair first. The timeline is history, so it can't."""
    return likely_contradictions(view.select(among=f"n >= {FIRST_TOPIC} AND n < {FIRST_ARCHIVED}"))
