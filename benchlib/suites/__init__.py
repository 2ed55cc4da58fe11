"""Ground truth in any supported format as a `Suite`."""

from benchlib.suites.formats import holds_suite
from benchlib.suites.load import load_suite

__all__ = ["holds_suite", "load_suite"]
