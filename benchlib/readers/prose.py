"""Findings that are written as text: as a format file's patterns read them, or only as a sign."""

import re
from typing import Any

from benchlib.readers.fields import fold
from benchlib.taxonomy import any_of, named_classes

# A line such as `* **Severity:** High`.
_FIELD = re.compile(r"^[ \t>*+-]{0,12}+([A-Za-z][\w ]{0,30}+)\**+:[* \t]*+(\S.*)", re.M)
# A line, or a CWE and a file.
_PLACE = re.compile(
    r"\w\.[a-z]\w{0,9}`?(?::|#L)\d|\blines?\W{1,5}\d|\bCWE-\d.{0,200}\w\w\.[a-z]{1,4}\b", re.I
)
_CLAIM = re.compile(any_of("claim"), re.I | re.M)
_RATING = re.compile(any_of("rating"), re.I | re.M)
_DISMISSAL = re.compile(any_of("dismissal"), re.I)
_CLEARS = re.compile(f"{any_of('dismissal')}|{any_of('defence')}", re.I | re.M)
# A blank line after a heading, or before an indented part of a list's item, ends no paragraph.
_INNER_GAP = re.compile(r"^(#.*\n|.*:\**\n|.+\n(?=\n  ))\s*\n", re.M)
# What follows such a word is not cleared by what came before it.
_CONTRAST = re.compile(r"\b(?:but|however)\b", re.I)
# A Markdown heading, or a block of code, whose comments are none.
_HEADING = re.compile(r"^```(?s:.*?)(?:^```|\Z)|^(#{1,6}) .*", re.M)


def as_report(text: str, pattern: str, clean: str) -> dict[str, Any]:
    """The text as a value for expressions. Each match starts a finding, which runs to the next."""
    text = text.replace("\r\n", "\n")
    starts = list(re.finditer(pattern, text, re.M))
    ends = [found.start() for found in starts[1:]] + [len(text)]
    findings = []
    between = text[: starts[0].start()] if starts else ""
    chapter: re.Match[str] | None = None
    for found, end in zip(starts, ends, strict=False):
        chapter = [chapter, *_headings(between, depth=6)][-1]
        section, between = _up_to_next_chapter(text[found.start() : end].strip())
        # Reversed, so that the first of two lines with one name wins.
        lines = {name: value.strip("*` \t") for name, value in reversed(_FIELD.findall(section))}
        groups = {name: value.strip() for name, value in found.groupdict().items() if value}
        if chapter and len(chapter[1]) < _depth(section):
            lines["chapter"] = chapter[0].strip("#* ")
        findings.append({**fold(lines), **groups, "text": section})
    is_clean = bool(clean and re.search(clean, text, re.M))
    return {"text": text, "findings": findings, "clean": is_clean}


def _depth(heading: str) -> int:
    return len(heading) - len(heading.lstrip("#"))


def _headings(text: str, depth: int) -> list[re.Match[str]]:
    return [found for found in _HEADING.finditer(text) if found[1] and len(found[1]) <= depth]


def _up_to_next_chapter(text: str) -> tuple[str, str]:
    """A finding under a heading, and the rest from the next heading that is no deeper."""
    headings = _headings(text, _depth(text))
    end = headings[1].start() if len(headings) > 1 else len(text)
    return text[:end].strip(), text[end:]


def stated_finding(text: str) -> str:
    """A line or paragraph that reports a flaw, and does not clear it."""
    text = _INNER_GAP.sub(r"\1", text.replace("\r\n", "\n"))
    for paragraph in re.split(r"\n[ \t]*+\n", text):
        lines = paragraph.strip().split("\n")
        has_heading = lines[0].startswith("#") or lines[0].rstrip("* ").endswith(":")
        if has_heading and _CLEARS.search(lines[0]):  # as in "Ruled out:"
            continue
        if _CLAIM.search(paragraph) and not _DISMISSAL.search(paragraph):
            return paragraph.strip()
        last_clauses = [_CONTRAST.split(line)[-1] for line in lines]
        for part in filter(_PLACE.search, (*lines, *last_clauses, paragraph)):
            rated = _RATING.search(part) or named_classes(part)
            if rated and not _CLEARS.search(part):
                return part.strip()
    return ""
