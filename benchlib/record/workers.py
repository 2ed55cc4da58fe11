"""Where recordings and notebooks run: threads, Dask and warm forks."""

import logging
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import TypeVar

from benchlib.errors import InputError

T = TypeVar("T")
_starting = threading.Lock()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask; install benchlib's `dask` extra") from None
    with ExitStack() as stack:
        # Dask logs a traceback for each lost connection; the errors below say it in one line.
        log = logging.getLogger("distributed")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=30)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"--scheduler {scheduler}: {cause}; start it and a worker") from None
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, KilledWorker):
            raise InputError(
                f"--scheduler {scheduler}: the cluster lost the work; "
                "see its logs, then run the same command again"
            ) from None


def width(pool: Executor) -> int:
    """How many jobs to give a pool at a time unless told: one, or one for each Dask thread."""
    client = getattr(pool, "_client", None)
    return max(1, sum(client.nthreads().values())) if client else 1


@contextmanager
def executor(jobs: int, scheduler: str | None = None) -> Iterator[Executor]:
    """Work sent to a `scheduler` must carry its inputs with it: workers may share no disk."""
    if scheduler:
        with _cluster(scheduler) as remote:
            yield remote
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell the work done and its total. Shown in a terminal or Jupyter."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    shown = shown and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, console=console, transient=True, disable=not shown) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@cache
def _start_fork_server(warm: str) -> None:
    forkserver.set_forkserver_preload([warm])
    multiprocessing.current_process().daemon = False  # Dask's workers are, and could start none
    before = dict(os.environ)
    # It must import what we would, and not a namesake module in the working folder.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # forks already keep every core busy
    forkserver.ensure_running()
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)


def _answer(work: Callable[[], object], environment: dict[str, str], pipe: Connection) -> None:
    os.environ.clear()
    os.environ.update(environment)
    try:
        pipe.send(work())
    except (InputError, OSError, MemoryError) as error:
        pipe.send(error)
    except KeyboardInterrupt:
        pass  # Ctrl-C reaches the command too, which reports it
    os._exit(0)  # without waiting for threads that the work left running


def in_fork(work: Callable[[], T], warm: str) -> T:
    """Do `work` in a fresh fork of a process that has imported the module `warm`.

    Raises EOFError if the fork dies.
    """
    context = multiprocessing.get_context("forkserver")
    with _starting:
        _start_fork_server(warm)
        environment = dict(os.environ)
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_answer, args=(work, environment, theirs))
    with ours:
        with theirs:
            process.start()
        answer: T | Exception = ours.recv()
    process.join()
    if isinstance(answer, Exception):
        raise answer
    return answer
