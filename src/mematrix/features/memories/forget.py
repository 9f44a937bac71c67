"""`forget`: taking memories out of their files, for 30 days in the archive."""

from mematrix.features.caller import Caller
from mematrix.features.memories.browse import present_any
from mematrix.features.memories.correct import Affected
from mematrix.features.writing import changing, warn_of_source_lines


def forget(caller: Caller, ids: tuple[str, ...]) -> Affected:
    with changing(caller, *ids) as (writer, records):
        gone = []
        for record in writer.sign_all(records):
            # Retire the key's older values too, or one that a merge left in the file would take its place.
            writer.take_key(record)
            gone.append(writer.retire(record, "forgotten"))
        warn_of_source_lines(caller, writer.view, records)
        return Affected("forgotten", tuple(present_any(writer.view, one) for one in gone))
