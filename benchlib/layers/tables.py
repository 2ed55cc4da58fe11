"""What the layers measure, as tables: a row for each answer, finding, request or scan."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from benchlib import taxonomy
from benchlib.errors import NoRuns
from benchlib.layers import measures
from benchlib.layers.answers import Choice, Folders, StubAnswer, choose, find_folders
from benchlib.layers.checks import load_tasks, run_tasks
from benchlib.layers.e2e import Scan, ScanOptions
from benchlib.layers.live.proof import has_module
from benchlib.readers.envelopes import answer_text
from benchlib.scoring.columns import TEXT
from benchlib.scoring.findings import findings
from benchlib.stats.words import NO_SOURCE
from benchlib.workspace import StrPath

_LAYOUT = taxonomy.bundled_data("layer_tables.yaml")
_DTYPES = {name: dtype for dtype, names in _LAYOUT["dtypes"].items() for name in names}


def _table(kind: str, rows: Iterable[tuple[StubAnswer, dict[str, Any]]]) -> pd.DataFrame:
    names = _LAYOUT["columns"][kind]
    filled = (
        {"agent": x.agent, "stub": x.metadata.stub, "template": x.metadata.template} | row
        for x, row in rows
    )
    table = pd.DataFrame(filled, columns=names, dtype=object)
    return table.astype({name: _DTYPES.get(name, TEXT) for name in names})


def _answer_row(answer: StubAnswer, folders: Folders) -> dict[str, Any]:
    parsed, stub = answer.parsed, answer.stub
    rates: dict[str, Any] = {}
    if stub and answer.schema == "findings":
        rates = measures.precision_and_recall(measures.scored(answer, stub)) if stub.flaws else {}
        rates["grounding"] = measures.grounding(answer, stub)[0]
    elif stub and stub.routes:
        rates = measures.endpoints(measures.convert(parsed.items), stub)._asdict()
    return rates | {
        "fixture": folders.name_of(answer),
        "language": answer.language,
        "schema": answer.schema,
        "date": pd.to_datetime(answer.metadata.generated_at, utc=True, errors="coerce"),
        "current": answer.current,
        "status": parsed.status,
        "parsed": parsed.status == "ok",
        "repaired": parsed.repaired,
        "judged": "recall" in rates or "endpoint_recall" in rates,
        "items": len(parsed.items) if parsed.status == "ok" else None,
        "detail": "; ".join(filter(None, (parsed.detail, answer.why_no_stub))),
        "notes": answer.metadata.notes,
        "raw_output": answer.fixture.raw_output,
        "answer": answer_text(answer.fixture.raw_output),
    }


class Answers(NamedTuple):
    """What `answer_tables` gives."""

    answers: pd.DataFrame
    findings: pd.DataFrame
    requests: pd.DataFrame


def _findings(answer: StubAnswer) -> Iterable[dict[str, Any]]:
    stub, found = answer.stub, measures.resolved_findings(answer)
    verdicts, faults = ["not judged"] * len(found), ["not checked"] * len(found)
    if stub and found:
        faults = measures.grounding(answer, stub)[1]
        if stub.flaws:
            verdicts = list(measures.scored(answer, stub, findings)["reason"])
    for each, verdict, fault in zip(found, verdicts, faults, strict=True):
        row = {x: getattr(each, x) for x in ("title", "severity", "path", "line", "fingerprint")}
        yield row | {
            "cwe": taxonomy.cwe_names(each.cwes),
            "verdict": verdict,
            "grounded": fault or "yes",
        }


def _requests(answer: StubAnswer) -> Iterable[dict[str, Any]]:
    stub = answer.stub if answer.stub and answer.stub.routes else None
    for each in measures.convert(answer.parsed.items):
        route = (measures.route_of(each, stub) or "none") if stub else "not checked"
        row = {"method": each.record.method, "url": each.record.url, "route": route}
        yield row | {"conversion": each.reason or "ok"}


def answer_tables(
    fixtures: StrPath | None = None,
    *,
    definitions: StrPath | None = None,
    stubs: StrPath | None = None,
    stub: Choice = None,
    language: Choice = None,
    agent: Choice = None,
    history: bool = False,
) -> Answers:
    """Agents' answers about the stub apps, as three tables: `answers`, `findings` and `requests`.

    An answer that cannot be read has recall 0. One whose stub has changed or is missing is not
    `judged`: its rates are empty, and `detail` says why. docs/layers.md lists the columns.

    Args:
        fixtures, definitions, stubs, stub, language, agent: As for `check`.
        history: Also give the answers that have been replaced; `current` is false for them.

    >>> answers, findings, requests = bl.answer_tables(stub="flask")
    >>> answers.groupby("agent").recall.mean().tolist()
    [1.0, 0.0]
    """
    folders = find_folders(definitions, fixtures, stubs)
    chosen = [x for x in choose(folders, stub, language, agent) if history or x.current]
    if not chosen:
        raise NoRuns("every fixture for this choice is in history/; run `benchlib generate`")
    rated = ((x, _answer_row(x, folders)) for x in chosen)
    found = ((x, row) for x in chosen if x.schema == "findings" for row in _findings(x))
    asked = ((x, row) for x in chosen if x.schema == "http_records" for row in _requests(x))
    return Answers(_table("answers", rated), _table("findings", found), _table("requests", asked))


class Scans(NamedTuple):
    """What `live_scans` gives."""

    scans: pd.DataFrame
    flaws: pd.DataFrame
    hits: pd.DataFrame
    checks: pd.DataFrame


def _funnel(scan: Scan) -> dict[str, Any]:
    row = {"definition": scan.definition, "twin": scan.app.twin}
    if (result := scan.result) is None:
        return row | {"note": f"Not run: {scan.why_not}"}
    notes = list(result.problems)
    if notes and os.environ.get(NO_SOURCE):  # they may quote the agent's requests
        notes = [f"The scan is incomplete; problems: {len(notes)}."]
    if not result.reached:
        notes.insert(0, "No request reached a real route, so nothing was tested.")
    if held := sum(record.held_back for record in result.records):
        notes.append(f"{held} held back, as they may change data.")
    return row | {
        "records": len(result.records),
        "converted": sum(record.converted for record in result.records),
        "reached": result.reached,
        "findings": len(result.hits),
        "confirmed": len(scan.confirmed),
        "note": " ".join(notes),
    }


def _flaws(scan: Scan, answers: list[StubAnswer]) -> Iterable[dict[str, Any]]:
    """For each known flaw: did the agent's review name it, and did its requests expose it?"""
    if not scan.stub or scan.app.twin:
        return
    own = (x for x in answers if x.agent == scan.answer.agent and x.metadata.stub == scan.stub.name)
    reviews = [measures.scored(x, scan.stub) for x in own if x.schema == "findings" and x.stub]
    named = {label for verdicts in reviews for label in verdicts["label"][verdicts["tp"] > 0]}
    for flaw in (flaw for flaw in scan.stub.flaws if flaw.vulnerable):
        proved = "yes" if flaw.id in scan.confirmed else "no" if scan.result else "not run"
        if proved != "yes" and not has_module(flaw):
            proved = "no module for it"
        claimed = "yes" if flaw.id in named else "no" if reviews else "no review"
        row = {"definition": scan.definition, "flaw": flaw.id, "route": flaw.route}
        yield row | {"claimed_in_review": claimed, "proved_by_request": proved}


def _hits(scan: Scan) -> Iterable[dict[str, Any]]:
    for hit in scan.result.hits if scan.result else ():
        point = str(hit.point or "whole request")
        row = {"module": hit.module, "route": hit.route, "input": point, "proof": hit.proof}
        yield row | {"definition": scan.definition, "request": hit.request.partition("\r\n")[0]}


def live_scans(
    definitions: StrPath | None = None,
    *,
    fixtures: StrPath | None = None,
    stubs: StrPath | None = None,
    stub: Choice = None,
    language: Choice = None,
    agent: Choice = None,
) -> Scans:
    """Send agents' requests to the apps that the `e2e` definitions name, on loopback only.

    Gives four tables: `scans` (how far each got; empty counts if it did not run), the apps' known
    `flaws`, the probes' `hits`, and the definitions' `checks`.

    Args:
        definitions, fixtures, stubs, stub, language, agent: As for `check`.

    >>> bl.live_scans(stub="flask").scans[["definition", "confirmed"]].values.tolist()
    [['flask-agent-scan', 5], ['flask-twin-scan', 0]]
    """
    folders = find_folders(definitions, fixtures, stubs)
    answers = [x for x in choose(folders, stub, language, agent) if x.current]
    tasks = load_tasks(folders, "e2e", None, True, stub, language, agent)
    checks, scans = run_tasks(tasks, folders, ScanOptions())
    funnels = ((x.answer, _funnel(x)) for x in scans)
    flaws = ((x.answer, row) for x in scans for row in _flaws(x, answers))
    hits = ((x.answer, row) for x in scans for row in _hits(x))
    return Scans(_table("scans", funnels), _table("flaws", flaws), _table("hits", hits), checks)
