"""Results go to stdout; progress and warnings go to stderr. Users' text is never markup."""

import logging
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from foreshock_codegen.files.wording import printable

stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


class _Handler(logging.Handler):
    """Through the console, so that a line doesn't tear the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(printable(record.getMessage()), style="yellow")


def log_to_stderr() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_Handler()], force=True)


def print_rows(
    rows: Iterable[Sequence[str]], headers: Sequence[str] = (), to: Console = stdout
) -> None:
    """Aligned columns, the first in bold. Off a terminal no line is wrapped."""
    table = Table(*headers, box=None, pad_edge=False, show_header=bool(headers))
    for row in rows:
        table.add_row(*map(printable, row))
    for column in table.columns:
        column.overflow = "fold"
    table.columns[0].style = "bold"
    options = to.options.update(width=to.width if to.is_terminal else 1000, overflow="fold")
    for line in to.render_lines(table, options, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        text.rstrip()
        to.print(text)
