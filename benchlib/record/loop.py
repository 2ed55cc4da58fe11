"""The one loop behind recording, generating fixtures and importing answers."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol

from benchlib import workspace
from benchlib.errors import warn
from benchlib.readers.recording import Call
from benchlib.record import workers
from benchlib.record.commands import stopping
from benchlib.record.stops import is_locked_out
from benchlib.record.tasks import Task
from benchlib.workspace.options import Budget

GIVE_UP_AFTER = 5

Backend = Callable[[Task], Call]  # it runs in a thread, or on a cluster's worker
Progress = Callable[[int, int], object]  # is told the calls that ended, and those allowed


class Store(Protocol):
    """Where results go."""

    def opened(self, tasks: list[Task]) -> AbstractContextManager[list[Task]]:
        """Hold the store for writing, and give the tasks that it still lacks."""

    def save(self, task: Task, call: Call) -> None: ...


def run(
    tasks: list[Task],
    backend: Backend,
    store: Store,
    budget: Budget | None = None,
    progress: Progress = lambda done, total: None,
    should_stop: Callable[[], bool] = lambda: False,
    check: Callable[[Call], Call] = lambda call: call,
) -> tuple[int, list[Call]]:
    """Do what the store lacks, saving each call as it ends. Gives the number lacking, and calls."""
    budget = budget or Budget()
    calls: list[Call] = []
    with (
        ExitStack() as afterwards,
        workers.executor(budget.jobs or 1, budget.scheduler) as pool,
        store.opened(tasks) as missing,
    ):
        waiting = deque(missing[: budget.max_calls])
        allowed, turned_away = len(waiting), 0
        try:
            progress(0, allowed)
            for task, ended in _as_they_end(pool, backend, waiting, budget, should_stop):
                call = check(ended)
                store.save(task, call)
                calls.append(call)
                progress(len(calls), allowed)
                turned_away = turned_away + 1 if task.answer is None and is_locked_out(call) else 0
                if call.unmeasured or (turned_away == GIVE_UP_AFTER and waiting):
                    unreached = f"{turned_away} calls in a row could not reach the model"
                    why = call.failure if call.unmeasured else unreached
                    warn(f"stopped: {why}")
                    waiting.clear()  # calls under way are still saved
        except BaseException:
            stopping.set()
            afterwards.callback(stopping.clear)
            raise
    return len(missing), calls


def _take(waiting: deque[Task], running: list[Task]) -> Task | None:
    """The next task, but never one whose twin is staged now, where either could read the other."""
    for index, task in enumerate(waiting):
        if not any(map(task.is_twin_of, running)):
            del waiting[index]
            return task
    return None


def _as_they_end(
    pool: Executor,
    backend: Backend,
    waiting: deque[Task],
    budget: Budget,
    should_stop: Callable[[], bool],
) -> Iterator[tuple[Task, Call]]:
    """No more than `jobs` calls are under way, so a cap is never far overshot."""
    running: dict[Future[Call], Task] = {}
    width = budget.jobs or workers.width(pool)
    spent, cap = 0.0, math.inf if budget.max_cost is None else budget.max_cost
    # A workspace's budget is for all its tools, so its cap on calls stands in for an unpriced one.
    stated = workspace.stated().budget
    has_fallback = stated.max_calls is not None and stated.max_cost == cap
    while True:
        while waiting and len(running) < width and spent < cap and not should_stop():
            if (task := _take(waiting, list(running.values()))) is None:
                break
            running[pool.submit(backend, task.packed() if budget.scheduler else task)] = task
        if not running:
            return
        ended, _ = wait(running, return_when=FIRST_COMPLETED)
        # A call that raised comes last, so that its neighbours are saved first.
        for future in sorted(ended, key=lambda future: future.exception() is not None):
            call = future.result()
            yield running.pop(future), call
            spent += call.usage.cost or 0
            answered = call.failure is None and call.status != "agent_error"
            if budget.max_cost is not None and call.usage.cost is None and answered:
                fix = "only max_calls limits it" if has_fallback else "use --max-calls"
                warn(f"--max-cost: the tool reports no cost; set its prices, or {fix}")
                spent = spent if has_fallback else cap
