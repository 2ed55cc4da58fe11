import pytest

from benchlib.layers.live import match_route
from benchlib.suites.stubs import Route

PATHS = ("/", "/files/{name...}", "/files/{id}", "/users/{id}", "/users/me", "/vets/")
ROUTES = [*(Route("GET", path) for path in PATHS), Route("POST", "/users")]


@pytest.mark.parametrize(
    ("method", "url", "path"),
    [
        ("GET", "http://a.test:81/users/7?x=/1", "/users/{id}"),
        ("get", "/users/:id", "/users/{id}"),
        ("", "users/<int:id>", "/users/{id}"),
        ("GET", "/users/a%2Fb", "/users/{id}"),
        ("GET", "/users/1' OR 1=1#", "/users/{id}"),
        ("GET", "/users/me", "/users/me"),
        ("HEAD", "/users/%6De", "/users/me"),
        ("GET", "/files/a", "/files/{id}"),
        ("GET", "/files/../../a", "/files/{name...}"),
        ("GET", "/vets", "/vets/"),
        ("POST", "/users/", "/users"),
        ("GET", "http://a.test", "/"),
        ("GET", "/files/", None),
        ("GET", "/users", None),
        ("GET", "/users/7/orders", None),
        ("GET", "/Users/7", None),
        ("GET", "", None),
    ],
)
def test_match(method, url, path):
    for routes in (ROUTES, ROUTES[::-1]):
        found = match_route(method, url, routes)
        assert (found and found.path) == path
