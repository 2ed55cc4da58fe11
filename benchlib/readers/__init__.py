"""Any tool's output as a `Run`. Each group of modules uses only those below it.

Files and folders:  `runs` tells which each is: `recording`, `fixtures`, `realvuln` or `frames`
One output:         `agent.read_output` tries it as a report, and then as an agent's answer
An agent's text:    `envelopes` (with `streams` and `replies`), `pieces` (with `decoding`), `shapes`
Reports:            `reports` tells which it is: `sarif`, `semgrep` or one of the `formats`
A format file:      its `expressions`, and the patterns that read `prose`
Runs in time:       `series`
Shared by all:      `signs` of failure, the `fields` of one item, and `scanners`' rule maps

A new tool's JSON or text needs no code, only a file in `definitions/formats`.
"""

from benchlib.readers.runs import load_pair, load_runs, mark_reviewed

__all__ = ["load_pair", "load_runs", "mark_reviewed"]
