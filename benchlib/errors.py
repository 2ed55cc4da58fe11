"""The errors that users see."""

import difflib
import re
import warnings
from collections.abc import Iterable, Sequence

_ADVISED_FLAG = re.compile(r"\b(give|with|use|out|new|check|try|as|or|and) --([a-z-]+)")


class InputError(ValueError):
    """Bad input. The message is one line: the file, the place, the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback. There, a flag is a keyword argument."""
        text = _ADVISED_FLAG.sub(lambda x: f"{x[1]} `{x[2].replace('-', '_')}`", str(self))
        return [f"{'Nothing to show' if isinstance(self, NoRuns) else type(self).__name__}: {text}"]


class NoRuns(InputError):
    """There is nothing to score or compare yet. A page of the site shows this as a notice."""


class ParseError(InputError):
    """Tool output that holds no usable answer; `status` names the kind of failure."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.status}: {self.detail}"


class InputWarning(UserWarning):
    """Input that can be used, but that the user should look at."""


def warn(message: str) -> None:
    """Tell the user of such input. The command line prints these when it ends."""
    warnings.warn(message, InputWarning, stacklevel=3)


def listed(names: Sequence[str], most: int = 10) -> str:
    """The first few, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one and those that do."""
    names = sorted(set(known))
    near = difflib.get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    listed = ", ".join(names[:40]) + (f" and {len(names) - 40} more" if len(names) > 40 else "")
    return InputError(f"unknown {kind} {name!r}{hint}; choose from: {listed or 'there are none'}")
