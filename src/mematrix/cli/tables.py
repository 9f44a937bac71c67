"""Printing a table whose last column is free text."""

import sys

from rich.cells import cell_len, set_cell_size

from mematrix.cli.output import console, say

_MOST_STYLED_ROWS = 2000  # rich is too slow for more
_LEAST_TEXT_WIDTH = 40
_COLOURS = ("cyan", "magenta", "dim", "dim", "dim")


def print_table(titles: list[str], rows: list[list[str]], *, optional: tuple[str, ...] = ()) -> None:
    """A narrow terminal drops the `optional` columns, one at a time, until the text has room."""
    widths = [max(cell_len(row[column]) for row in (titles, *rows)) for column in range(len(titles) - 1)]
    if not sys.stdout.isatty() or len(rows) > _MOST_STYLED_ROWS:
        say("".join("  ".join((*map(set_cell_size, row, widths), row[-1])) + "\n" for row in (titles, *rows)))
        return
    from rich.table import Table

    terminal = console()
    shown = list(range(len(widths)))
    for title in optional:
        if terminal.width - sum(widths[column] + 2 for column in shown) < _LEAST_TEXT_WIDTH:
            shown.remove(titles.index(title))
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in shown:
        table.add_column(titles[column], no_wrap=True, style=_COLOURS[column])
    table.add_column(titles[-1], overflow="fold")
    for row in rows:
        table.add_row(*(row[column] for column in shown), row[-1])
    terminal.print(table)
