"""A model judges 100 issues of RealVuln's smaller applications, with the labels hidden.

BENCHLIB_INTEROP=FOLDER python -m tests.tools.judge_realvuln APPS WORK

APPS has a checkout of each application, under its case's id. The first run writes WORK/prompts,
where the questions that show the same code share a file. Put the answer to question 007 in
WORK/answers/007.txt, and run it again for the agreement.
"""

import os
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

import benchlib as bl
from benchlib.files import write
from benchlib.model import Finding, digest
from benchlib.scoring.table import set_up
from benchlib.triage.answers import read_answer
from benchlib.triage.judge import inquiries
from benchlib.triage.queue import questions
from tests.tools.triage_realvuln import hidden

ISSUES = 100


def authors_label(matcher, case, place):
    """By RealVuln's own rules, which count a finding on no label as false."""
    reasons = set()
    for spot in place.spots:
        finding = Finding(path=place.file, line=spot.line or None, cwes=spot.cwes)
        reasons |= {x.reason for x in matcher.judge(case, [finding])}
    return "flaw" if "found" in reasons else "safe spot" if "trap" in reasons else "no label"


def main(apps, work):
    warnings.simplefilter("ignore")
    data = Path(os.environ["BENCHLIB_INTEROP"]) / "realvuln"
    suite, runs = bl.load_suite(data / "ground-truth"), bl.load_runs(data / "scan-results")
    scoring, blank = set_up(suite, runs), hidden(suite, work)
    queue = [x for x in questions(blank, runs) if (apps / x.case.id).is_dir()]
    queue = [x._replace(case=replace(x.case, path=x.case.id)) for x in queue]
    asked = inquiries(replace(blank, root=apps), queue, blind=True)
    shown = [x for x in queue if "(It cannot be shown.)" not in asked[x.issue.id].material]
    drawn = sorted(shown, key=lambda x: digest(x.issue.id))[:ISSUES]
    print(f"{len(drawn)} of {len(shown)} issues in {len({x.case.id for x in drawn})} applications")
    rows, by_code = [], defaultdict(list)
    for number, question in enumerate(sorted(drawn, key=lambda x: x.place.case + x.place.file)):
        inquiry = asked[question.issue.id]
        about, file, code = inquiry.material.partition("\nFile: ")
        around = inquiry.task.text.split(inquiry.material)
        by_code[around[0], file + code, around[1]].append(f"Question {number:03}\n{about}")
        if (path := work / "answers" / f"{number:03}.txt").exists():
            case = scoring.mapper.by_id[question.case.id]
            label = authors_label(scoring.judge.matcher, case, question.place)
            rows.append((label, read_answer(path.read_text(), inquiry.material).answer))
    for number, ((opening, code, closing), own) in enumerate(by_code.items()):
        write(work / "prompts" / f"{number:02}.txt", opening + "\n".join(own) + code + closing)
    if rows:
        table = pd.DataFrame(rows, columns=["authors", "judge"])
        print(pd.crosstab(table.authors, table.judge, margins=True))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
