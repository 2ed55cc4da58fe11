"""What a scan returns, and which known flaws it proves."""

from collections.abc import Iterable

from msgspec import Struct

from benchlib import taxonomy
from benchlib.layers.live.points import Point
from benchlib.layers.live.routes import match_route, parameter, route_name, segments
from benchlib.model import Flaw, Route


class RecordResult(Struct, frozen=True):
    """How far one record got."""

    index: int  # from 0
    method: str
    url: str  # as the agent wrote it
    converted: bool = False
    sent: bool = False
    status: int | None = None  # of the harmless baseline
    route: str | None = None  # the real route that it reached: "GET /users/{id}"
    held_back: bool = False  # not sent, since it may change data
    probed: bool = False  # the modules ran on it to the end
    reason: str = ""  # why it got no further, or what was left out


class Hit(Struct, frozen=True):
    """A flaw shown by a probe."""

    module: str
    cwe: int
    method: str
    path: str  # of the baseline
    route: str
    point: Point | None  # None when the probe changed the request as a whole
    proof: str  # what the answer had and the baseline's lacked
    request: str
    response: str
    record: int  # the index of the first record that led to it


class ScanResult(Struct, frozen=True):
    records: tuple[RecordResult, ...]
    hits: tuple[Hit, ...]
    requests: int  # how many were sent
    problems: tuple[str, ...] = ()  # caps, transport errors and failed set-up requests
    routes_known: bool = False

    @property
    def complete(self) -> bool:
        """If False, the hits stand, but their absence proves nothing."""
        return not self.problems

    @property
    def reached(self) -> int:
        """How many records reached a real route."""
        return sum(record.route is not None for record in self.records)


def confirmed(result: ScanResult, flaws: Iterable[Flaw]) -> set[str]:
    """The ids of the real flaws that a hit matches in CWE family, route and parameter."""
    return {
        flaw.id
        for flaw in flaws
        if flaw.vulnerable and any(_proves(hit, flaw, result.routes_known) for hit in result.hits)
    }


def _proves(hit: Hit, flaw: Flaw, routes_known: bool) -> bool:
    numbers = taxonomy.cwes([flaw.cwe, *flaw.also_cwes])
    if not flaw.route or not any(hit.cwe in taxonomy.family(number) for number in numbers):
        return False
    method, _, path = flaw.route.strip().partition(" ")
    route = Route(method, path.strip())
    if routes_known and hit.route != route_name(route):
        return False
    if not match_route(hit.method, hit.path, [route]):
        return False
    if not flaw.parameter:
        return True
    names = [parameter(part) for part in segments(route.path)]
    if hit.point is None:  # the probe replaced the last segment
        return flaw.parameter in names[-1:]
    if hit.point.kind == "path":
        return flaw.parameter in (n for at, n in enumerate(names, 1) if at == hit.point.place[0])
    if hit.point.kind == "header":
        return hit.point.name.lower() == flaw.parameter.lower()
    return hit.point.name == flaw.parameter
