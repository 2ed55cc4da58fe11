"""`bl.record(tool, suite, ...)` runs a reviewer on a suite, and returns the saved `Run`.

Each answer is saved as it arrives, and the same call again does only what is missing or failed.

Args:
    tool: A function, or the name of a preset or of a tool in benchlib.yaml. A function, plain or
        async, is given a task with `prompt`, `folder`, `files`, `repeat` and `model`. It returns
        text or a list of findings (dicts or `bl.Finding`); `None` or an exception is a failure.
        It may call `task.report(input_tokens, output_tokens, cost)`.
    suite: A `Suite`, or its path. Default: the workspace's `corpus`.
    progress: False for no progress bar.
    options: Those of `benchlib record`, such as name, out, repeats, jobs, timeout, max_calls,
        max_cost, model, prompt, view, fresh, sample and against, and the filters of
        `load_suite`. With dry_run=True, the plan is returned in place of a run.

An edit to the function, or to your own functions and constants that it names, starts a new run.
An edit to a file that it reads, to a library or to a service is not seen: give a new
`tool_version`. docs/recording.md has the details.

>>> import tempfile
>>> def review(task):
...     return [{"title": "eval", "cwe": 95}] if "eval(" in task.prompt else []
>>> with tempfile.TemporaryDirectory() as folder:
...     bl.record(review, "corpus", language="go", name="v1", out=folder)
<Run v1: 52 attempts>
"""

from benchlib.record.public import make_callable

make_callable(__name__)
