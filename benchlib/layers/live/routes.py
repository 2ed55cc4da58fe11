"""Which real route a request is for."""

from collections.abc import Iterable
from urllib.parse import unquote

from benchlib.layers.live import urls
from benchlib.model import Route


def match_route(method: str, url: str, routes: Iterable[Route]) -> Route | None:
    """The most literal route that fits. Host, query and a trailing slash do not matter."""
    method = method.strip().upper() or "GET"
    if not url.strip():
        return None
    path = urls.split(url)[2]
    methods = [method, "ANY", *(["GET"] if method == "HEAD" else [])]

    def rank(route: Route) -> tuple[list[int], bool, int]:
        looseness = [bool(parameter(part)) + is_rest(part) for part in segments(route.path)]
        return looseness, slash_differs(path, route), methods.index(route.method.upper())

    fitting = (r for r in routes if r.method.upper() in methods and _fits(path, r.path))
    return min(fitting, key=rank, default=None)


def route_name(route: Route) -> str:
    """The spelling that flaws and scan results use: `GET /users/{id}`."""
    return f"{route.method.upper()} {route.path}"


def segments(path: str) -> list[str]:
    return path.removesuffix("/").split("/")[1:]


def parameter(part: str) -> str | None:
    """`id` for `{id}` or `{id...}`; None for a literal segment."""
    return part[1:-1].removesuffix("...") if part[:1] + part[-1:] == "{}" else None


def is_rest(part: str) -> bool:
    return part.endswith("...}")


def slash_differs(path: str, route: Route) -> bool:
    return path.endswith("/") != route.path.endswith("/")


def _fits(path: str, pattern: str) -> bool:
    given, wanted = segments(path), segments(pattern)
    if wanted and is_rest(wanted[-1]):
        given = [*given[: len(wanted) - 1], "/".join(given[len(wanted) - 1 :])]
    return len(given) == len(wanted) and all(
        bool(part) if parameter(want) else unquote(part) == want
        for part, want in zip(given, wanted, strict=True)
    )
