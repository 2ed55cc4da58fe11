"""The triage queue as a CSV for a spreadsheet, and the decisions that come back in it.

An id spells out its issue's lines and kinds, so a sheet is read back without the runs. In
`t3fa9c1e207bb-10C89-12C89.564`, line 10 has CWE-89, and line 12 has CWE-89 and CWE-564. The digest
in front ties the id to its case and file (8 digits), and to the code there (4). After the lines may
come the rule (R), a narrowed reach (W), and for an audit the model's decision and the draw (A).
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pandas as pd

from benchlib import taxonomy
from benchlib.errors import InputError
from benchlib.files import decode, write
from benchlib.model import REACH, digest
from benchlib.report.results import to_csv
from benchlib.scoring.decided import labelled_flaw
from benchlib.suites import decisions, sheets
from benchlib.suites.decisions import ANSWERS, Answer, Audit, Place, Spot
from benchlib.triage.decisions import Entry, Ledger
from benchlib.triage.queue import Question, describe_decision, describe_flaw, numbered

COLUMNS = (
    *("id", "case", "file", "line", "cwe", "title", "found_by", "decision", "reason"),
    *("description", "code", "other_places", "labelled_flaw", "last_decision"),
)
MAX_BYTES = 512 << 20
_CELL = 30_000  # characters; a spreadsheet cuts a longer cell
_AROUND, _MOST_ABOVE = 10, 60  # lines of code; its function is shown from the start, if that near
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_ID = re.compile(
    r"""t (?P<seal>[0-9a-f]{8}) (?P<state>[0-9a-f]{4}) (?P<spots>(?:-\d+c(?:\d+(?:\.\d+)*)?)+)
    (?:-r(?P<rule>[0-9a-f]{8}))? (?:-w(?P<above>[0-5])(?P<below>[0-5]))?
    (?:-a(?P<of>d[0-9a-f]{12})\.(?P<drawn>\d{1,17}))?""",
    re.X,
)
# A spreadsheet takes `false` for a truth value, and saves it in the user's language.
_FALSE = ("false positive", "falsch", "faux", "falso", "onwaar")
_ANSWERS: dict[str, Answer] = {"true": "real", "true positive": "real"}
_ANSWERS |= {answer: answer for answer in ANSWERS} | dict.fromkeys(_FALSE, "false")


def _seal(place: Place) -> str:
    return digest(place.case, place.file, [(x.line, x.cwes) for x in place.spots], place.rule)[:8]


def _states(ledger: Ledger, place: Place) -> list[str]:
    """What an id may say of the code as it is now: a new id's first, then that of release 0.2."""
    case = ledger.cases[place.case]
    if case.pin:
        return [digest(decisions.pin_of(case))[:4]]
    code = ledger.code.version(case).code(place.file)
    anchor = code.anchor(place.lines)
    known = (anchor.digest, code.old_digest(place.lines)) if anchor else (None,)
    return [digest(each)[:4] for each in known]


def _id(ledger: Ledger, place: Place, audit: Audit | None) -> str:
    parts = [f"t{_seal(place)}{_states(ledger, place)[0]}"]
    parts += [f"{x.line}C{'.'.join(map(str, x.cwes))}" for x in place.spots]
    if place.rule:
        parts.append(f"R{place.rule}")
    if place.reach != REACH:
        parts.append("W{}{}".format(*place.reach))
    if audit:
        parts.append(f"A{audit.of}.{(audit.drawn - _EPOCH) // _TICK}")
    return "-".join(parts)


def _row(ledger: Ledger, question: Question) -> list[object]:
    issue, place, case = question.issue, question.place, question.case
    files = ledger.code.files(case)

    def lines(file: str, first: int, last: int) -> str:
        return numbered(decode(files[file]), first, last) if file in files else "(not at hand)"

    first, last = min(place.lines), max(place.lines)
    start, _ = ledger.code.version(case).code(place.file).function(place.lines) or (first, last)
    start = max(min(start - 2, first - _AROUND), first - _MOST_ABOVE)
    flaw = labelled_flaw(case, place)
    texts = (
        "\n\n".join(question.words),
        lines(place.file, start, last + _AROUND).lstrip(),
        "\n".join(f"{file}\n{lines(file, n - 2, n + 2)}" for file, n in question.other_places),
        describe_flaw(flaw) if flaw else "",
        describe_decision(question.last) if question.last else "",
    )
    return [
        *(_id(ledger, place, question.audit), case.id, issue.file, issue.line),
        taxonomy.cwe_names((issue.cwe,) if issue.cwe else ()),
        *(issue.title[:1000], "; ".join(question.found_by), "", ""),
        *(text[:_CELL] for text in texts),
    ]


def _holds_unapplied(ledger: Ledger, path: Path) -> bool:
    latest = {(_seal(x.place), x.model): x for x in reversed(decisions.read(ledger.path))}
    for _, row in _rows(path):
        if not row["decision"]:
            continue
        parts, answer = _ID.fullmatch(row["id"].lower()), _ANSWERS.get(row["decision"].casefold())
        if not (parts and answer):
            return True
        entry = Entry(_place("", "", parts), answer, row["reason"], _audit(parts))
        by_person, by_model = (latest.get((parts["seal"], model)) for model in (False, True))
        # A row that reviews a model's decision is not applied just because it agrees with it.
        if by_model and (entry.audit or row["last_decision"].startswith(f"{answer}, by ")):
            by_model = None
        if not any(stored and entry.is_in(stored) for stored in (by_person, by_model)):
            return True
    return False


def export(ledger: Ledger, queue: Sequence[Question], out: Path) -> None:
    """A sheet whose decisions have not been applied is never written over."""
    if out.is_file() and out.stat().st_size and _holds_unapplied(ledger, out):
        raise InputError(f"{out}: holds decisions; `triage apply` it, or choose another --out")
    by_case = sorted(queue, key=lambda question: question.case.id)  # so that each is read once
    rows = {question.issue.id: _row(ledger, question) for question in by_case}
    table = pd.DataFrame([rows[x.issue.id] for x in queue], columns=COLUMNS, dtype=object)
    write(out, to_csv(table))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    needed = "id", "file", "decision"
    for number, cells in sheets.named_rows(path, needed, "triage export", MAX_BYTES):
        yield number, dict.fromkeys(COLUMNS, "") | cells


def _place(case: str, file: str, parts: re.Match[str]) -> Place:
    written = (spot.partition("c") for spot in parts["spots"].split("-")[1:])
    spots = [Spot(int(n), tuple(map(int, re.findall(r"\d+", cwes)))) for n, _, cwes in written]
    reach = (int(parts["above"]), int(parts["below"])) if parts["above"] else REACH
    return Place(case, file, tuple(spots), parts["rule"] or "", reach)


def _audit(parts: re.Match[str]) -> Audit | None:
    return Audit(parts["of"], _EPOCH + int(parts["drawn"]) * _TICK) if parts["of"] else None


def _entry(ledger: Ledger, row: dict[str, str], where: str) -> Entry:
    if not (answer := _ANSWERS.get(row["decision"].casefold())):
        word = row["decision"][:40]
        raise InputError(f"{where}: {word!r} is no decision; write one of {', '.join(ANSWERS)}")
    if not (parts := _ID.fullmatch(row["id"].lower())):
        raise InputError(f"{where}: {row['id']!r} is not an id of `triage export`; restore it")
    # A spreadsheet may have made a number or a date of the case's id, so the digest picks the case.
    cases = [row["case"]] if row["case"] in ledger.cases else []
    for case, file in product(
        [*cases, *ledger.cases], {row["file"], row["file"].removeprefix("'")}
    ):
        if _seal(place := _place(case, file, parts)) != parts["seal"]:
            continue
        if parts["state"] not in _states(ledger, place):
            raise InputError(f"{where}: {file} has changed there since the export; export anew")
        if answer == "same" and not labelled_flaw(ledger.cases[case], place):
            raise InputError(f"{where}: `same` needs a labelled flaw, and it has none; write real")
        return Entry(place, answer, row["reason"], _audit(parts))
    raise InputError(f"{where}: the id fits no case with the file {row['file']!r}; check --suite")


def read(ledger: Ledger, path: Path) -> list[Entry]:
    """The rows that have a decision. One bad row refuses the whole sheet."""
    found: dict[Place, Entry] = {}
    for number, row in _rows(path):
        if row["decision"]:
            entry = _entry(ledger, row, where := f"{path}: line {number}")
            if found.setdefault(entry.place, entry).answer != entry.answer:
                raise InputError(f"{where}: an earlier row decides this id otherwise; keep one")
    return list(found.values())
