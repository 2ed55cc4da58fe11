"""The six filters, from arguments or from the environment."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from benchlib import taxonomy
from benchlib.errors import InputError, unknown
from benchlib.files.schema import flag
from benchlib.model import Case, Filters, Suite

FILTERS = Filters.__struct_fields__
Choice = str | int | Iterable[str] | None


def _values(given: Choice, variable: str) -> tuple[str, ...]:
    if given is None or given in ("", [], ()):
        given = os.environ.get(f"NYX_BENCH_{variable}", "")
    items = [given] if isinstance(given, str | int | float) else given
    return tuple(part.strip() for item in items for part in str(item).split(",") if part.strip())


def _switch(given: bool | str | None, variable: str) -> bool:
    if given and flag(given, variable.lower()):
        return True
    return flag(os.environ.get(f"NYX_BENCH_{variable}") or False, f"NYX_BENCH_{variable}")


def make_filters(
    language: Choice = None,
    vuln_class: Choice = None,
    case: Choice = None,
    tag: Choice = None,
    positive_only: bool | str | None = None,
    negative_only: bool | str | None = None,
) -> Filters:
    filters = Filters(
        tuple(map(taxonomy.language, _values(language, "LANG"))),
        _values(vuln_class, "CLASS"),
        _values(case, "CASE"),
        _values(tag, "TAG"),
        _switch(positive_only, "POSITIVE_ONLY"),
        _switch(negative_only, "NEGATIVE_ONLY"),
    )
    if filters.positive_only and filters.negative_only:
        raise InputError("positive-only and negative-only exclude each other; drop one")
    return filters


def _spelt(kind: str, wanted: str, known: set[str], key: Callable[[str], str]) -> set[str]:
    """The suite's own spellings of a value. An exact one stands alone."""
    found = {wanted} if wanted in known else {name for name in known if key(name) == key(wanted)}
    if not found:
        raise unknown(kind, wanted, known)
    return found


_FACETS: dict[str, tuple[str, Callable[[Case], Iterable[str]], Callable[[str], str]]] = {
    "language": ("language", lambda case: [case.language], taxonomy.language),
    "vuln_class": ("class", lambda case: [x.vuln_class for x in case.labels], taxonomy.vuln_class),
    "case": ("case", lambda case: [case.id, case.alias or case.id], str.casefold),
    "tag": ("tag", lambda case: case.tags, str.casefold),
}


def _sides(wanted: tuple[str, ...], cases: tuple[Case, ...]) -> tuple[str, ...]:
    """A pair's id stands for both of its sides, unless a case has that id too."""
    ids = {case.id.casefold() for case in cases}
    pairs = defaultdict(list)
    for case in cases:
        if case.pair and case.pair.casefold() not in ids:
            pairs[case.pair.casefold()].append(case.id)
    return tuple(side for name in wanted for side in pairs.get(name.casefold(), [name]))


def select(suite: Suite, filters: Filters) -> Suite:
    """Narrow a suite. A filter that matches nothing is an error that lists what exists."""
    cases = suite.cases
    filters = replace(filters, case=_sides(filters.case, cases))
    for name, (kind, values, key) in _FACETS.items():
        if wanted := getattr(filters, name):
            known = {value for case in cases for value in values(case)}
            chosen = set().union(*(_spelt(kind, value, known, key) for value in wanted))
            cases = tuple(case for case in cases if not chosen.isdisjoint(values(case)))
            filters = replace(filters, **{name: tuple(sorted(chosen))})
    if filters.positive_only or filters.negative_only:
        side = filters.positive_only
        cases = tuple(case for case in cases if any(x.vulnerable == side for x in case.labels))
        if not cases:
            there = "safe" if side else "vulnerable"
            raise InputError(f"no case matches {filters}; only {there} cases exist there")
    return replace(suite, cases=cases, filters=filters)
