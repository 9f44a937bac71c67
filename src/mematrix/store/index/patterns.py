"""What the hook before a command asks of the indexes."""

from collections.abc import Sequence

from mematrix.store.index.index import Index


def with_patterns(bases: Sequence[tuple[Index, int]]) -> list[int]:
    """The numbers of the live records that have command patterns."""
    sql = """SELECT n FROM records WHERE live AND (block != '' OR "before" != '')"""
    return [base + number for index, base in bases for (number,) in index.rows(sql)]
