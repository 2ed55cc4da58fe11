"""A notebook's parameters."""

import ast
from collections.abc import Sequence
from contextlib import suppress

from benchlib.errors import InputError, unknown

_INJECTED = "# Parameters\n"  # how papermill starts the cell that it adds


def assigned_names(source: str) -> list[str]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError as error:
        raise InputError(f"a parameters cell, line {error.lineno}: {error.msg}; fix it") from None
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def check_parameters(cells: Sequence[str] | None = None) -> None:
    r"""Refuse a parameter that the notebook does not declare; papermill would only warn of it.

    Args:
        cells: The cells that have been run. Default: those of this notebook.

    >>> bl.check_parameters(["language = None", "# Parameters\nlangauge = 'go'"])
    Traceback (most recent call last):
    benchlib.errors.InputError: unknown parameter 'langauge' (did you mean 'language'?); ...
    """
    if cells is None:
        from IPython import get_ipython

        shell = get_ipython()
        cells = shell.user_ns["In"] if shell else []
    injected = [number for number, cell in enumerate(cells) if cell.startswith(_INJECTED)]
    if not injected:
        return
    last = injected[-1]  # after an edit, the injected cell has been run twice
    declared = []
    for cell in cells[:last]:
        if not cell.startswith(_INJECTED):
            with suppress(InputError):  # a cell with IPython's magics is not Python
                declared += assigned_names(cell)
    if not declared:
        return
    for name in assigned_names(cells[last]):
        if name not in declared:
            raise unknown("parameter", name, declared)
