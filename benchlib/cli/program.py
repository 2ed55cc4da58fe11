"""The `benchlib` program: its commands, and how errors become exit codes."""

import gc
import os
import signal
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from benchlib import __version__
from benchlib.cli import (
    checking,
    choosing,
    lab,
    recording,
    scoring,
    site,
    suite,
    triage,
    watch,
    why,
)
from benchlib.cli.options import add_commands
from benchlib.cli.printing import note
from benchlib.errors import InputError, InputWarning, warn

# Plain help: drawing it with rich would take longer than all the rest.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
add_commands(
    app,
    checking.init,
    recording.record,
    scoring.score,
    scoring.compare,
    why.why,
    choosing.choose,
    choosing.filter,
    watch.watch,
    site.report,
    lab.lab,
    checking.check,
    checking.parse,
    checking.validate,
    checking.export,
    checking.apps,
    recording.generate,
    recording.export_prompts,
    recording.import_answers,
)
app.add_typer(suite.app, name="suite")
app.add_typer(triage.app, name="triage")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Benchmark AI security-review agents and static scanners.

    Exit codes: 0 fine; 1 a gate or check failed, or an alarm is on; 2 bad input; 130 interrupted.
    """
    if version or not context.invoked_subcommand:
        print(f"benchlib {__version__}" if version else context.get_help())
        raise typer.Exit


def _check_repeats(arguments: list[str]) -> None:
    """Of an option that takes one value, typer keeps the last and drops the others in silence."""
    given = Counter(word.partition("=")[0] for word in arguments if word.startswith("--"))
    repeated = {name for name, count in given.items() if count > 1}
    if not repeated:
        return
    command: Any = typer.main.get_group(app)
    for word in arguments[:2]:  # as in `triage export`
        command = getattr(command, "commands", {}).get(word, command)
    for option in command.params:
        name = option.opts[0]
        if name not in repeated or option.multiple:
            continue
        if name == "--floors":  # a gate would pass on floors that nobody checked
            raise InputError("--floors is given more than once; put all floors in one file")
        warn(f"{name} is given more than once, and only the last counts")


def _grouped(messages: list[str]) -> Iterator[str]:
    """Each message once. What is said of many runs, as in a long series, takes one line."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for message in dict.fromkeys(messages):
        subjects[message.partition(": ")[2] or message].append(message)
    for text, alike in subjects.items():
        if len(alike) > 3:
            yield f"{alike[0].partition(': ')[0]} and {len(alike) - 1} more: {text}"
        else:
            yield from alike


def run(arguments: list[str] | None = None) -> int:
    """Run a command and give its exit code. Warnings wait, so that an error stands alone."""
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        try:
            _check_repeats(sys.argv[1:] if arguments is None else arguments)
            code = app(arguments, prog_name="benchlib", standalone_mode=False)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except InputError as error:
            note(f"error: {error}")
            return 2
        except OSError as error:
            place, cause = error.filename or "a file", error.strerror or error
            note(f"error: {place}: {cause}; check the path and the disk")
            return 2
        except typer.Abort:
            return 130
        except Exception as error:
            # typer does not export the class of its usage errors.
            if not hasattr(error, "format_message"):
                raise
            note(f"error: {error.format_message()} See --help.")
            return 2
    for message in _grouped([str(each.message) for each in caught or ()]):
        note(f"warning: {message}")
    return int(code or 0)


def main() -> None:
    # So that whatever was started is stopped on `kill` or a hang-up as it is on Ctrl-C.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is signal.SIG_DFL:  # nohup ignores SIGHUP on purpose
            signal.signal(stop, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = run()
    gc.freeze()  # or Python would search all that is loaded for cycles, just to exit
    sys.exit(code)
