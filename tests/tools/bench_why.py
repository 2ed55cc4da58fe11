"""From a stream to the cause of a miss: 2,000 steps and 20 MB, beside a tenth of that."""

import tempfile
import time
from pathlib import Path

import benchlib as bl
from tests.builders import SHOP, claude_stream, write_shop


def _seconds(folder, steps):
    """CPU seconds. Each step reads another 170 lines, so the source grows with the stream."""
    files = {
        f"m{n}.py": [f"value_{n}_{i} = compute(value_{n}_{i - 1}, 'some text')" for i in range(170)]
        for n in range(steps)
    }
    texts = {name: "\n".join(lines) for name, lines in files.items()}
    suite = bl.load_suite(write_shop(folder / "suite", SHOP | texts))
    numbered = ("\n".join(f"{n:>6}\t{x}" for n, x in enumerate(own, 1)) for own in files.values())
    raw = claude_stream(*zip(files, numbered, strict=True))
    options = {"view": "folder", "blind": False, "progress": False}
    path = bl.record(lambda task: raw, suite, name="r", out=folder, **options).path
    start = time.process_time()
    runs = bl.load_runs(path)
    assert len(bl.steps(runs)) == steps
    assert list(bl.misses(suite, runs).cause) == ["not opened"]
    return time.process_time() - start, len(raw) / 1e6


def measure():
    with tempfile.TemporaryDirectory() as name:
        _, (small, _), (large, size) = (_seconds(Path(name, str(n)), n) for n in (2, 200, 2000))
    figures = f"{large:.2f} s for {size:.0f} MB beside {small:.2f} s"
    return [("the cause of a miss in 2,000 steps / in 200", large / small, 12, figures)]
