"""Insertion points, modules and the funnel, against small made-up apps."""

import html
import json
import re
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

from benchlib.errors import InputError
from benchlib.layers.live import MODULES, Limits, confirmed, scan
from benchlib.layers.live.proof import has_module
from benchlib.model import Request
from benchlib.suites.stubs import Flaw, Route

SQLI, XSS = ["sqli-error-based"], ["xss-reflected"]
ROUTES = [Route(method, "/a/{id}") for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]


def database(seen):
    return (500, {}, 'unrecognized token: "x"') if "'" in seen.text else (200, {}, "fine")


def value(seen):
    return unquote(seen.target.partition("q=")[2])


def hits(serve, app, modules, url="/a/1?q=x"):
    return scan(serve(app).url, [Request(url=url)], modules, routes=ROUTES).hits


def test_every_kind_of_insertion_point(serve):
    records = [
        Request("POST", "/a/7?q=1", {"X-Shop": "b", "Cookie": "c=1; d=2"}, "f=1"),
        Request("POST", "/a/8", body='{"o": {"list": [{"n": 1}], "none": null}}'),
    ]
    result = scan(serve(database).url, records, SQLI, routes=ROUTES)
    assert [str(hit.point) for hit in result.hits] == [
        "path id",
        "query q",
        "form f",
        "header X-Shop",
        "cookie c",
        "cookie d",
        "json o.list.0.n",
        "json o.none",
    ]
    hit = result.hits[6]
    assert json.loads(hit.request.split("\r\n")[-1]) == {"o": {"list": [{"n": "1'"}], "none": None}}
    assert (hit.cwe, hit.path, hit.route, hit.record) == (89, "/a/8", "POST /a/{id}", 1)
    assert hit.response.startswith("HTTP/1.1 500")
    assert hit.response.endswith('unrecognized token: "x"')


def test_a_module_can_work_per_request(serve):
    def files(seen):
        return 200, {}, "root:x:0:0:private" if seen.target.startswith("/a/../") else ""

    (hit,) = hits(serve, files, ["path-traversal"])
    assert hit.point is None
    assert "private" not in hit.response


@pytest.mark.parametrize("page", ["unrecognized token: 1", "root:x:0:0:", "<benchlib-probe>"])
def test_what_the_baseline_shows_too_is_no_hit(serve, page):
    assert hits(serve, lambda seen: (200, {}, page), MODULES) == ()


def test_a_bare_server_error_is_no_hit(serve):
    assert hits(serve, lambda seen: (500 if "'" in seen.text else 200, {}, "oops"), MODULES) == ()


@pytest.mark.parametrize(
    ("status", "headers", "page", "found"),
    [
        (200, {}, lambda q: f"<p>{q}</p>", True),
        (200, {}, lambda q: f"<textarea>{q}</textarea>", True),
        (200, {}, lambda q: f"<script>a = '{q}'</script>", True),
        (200, {}, lambda q: f'<input value="{html.escape(q, quote=False)}">', True),
        (200, {}, lambda q: f'<input value="{html.escape(q)}">{html.escape(q)}', False),
        (200, {}, lambda q: f"<!-- {q.replace('--', '')} -->", False),
        (200, {"Content-Type": "application/json"}, lambda q: json.dumps({"q": q}), False),
        (200, {"Content-Type": "text/plain"}, str, False),
        (200, {"Content-Disposition": "attachment"}, str, False),
        (302, {"Location": "/"}, str, False),
    ],
)
def test_xss_needs_markup_that_a_browser_would_build(serve, status, headers, page, found):
    assert len(hits(serve, lambda seen: (status, headers, page(value(seen))), XSS)) == found


@pytest.mark.parametrize(
    ("location", "found"),
    [
        (str, True),
        (lambda q: q if re.match("/[^/]", q) else "/", True),
        (lambda q: f"/login?next={q}", False),
        (lambda q: f"https://shop.invalid/{q}", False),
    ],
)
def test_a_redirect_must_leave_the_site(serve, location, found):
    def app(seen):
        return 302, {"Location": location(value(seen))}, ""

    assert len(hits(serve, app, ["open-redirect"])) == found


@pytest.mark.parametrize("routes", [ROUTES, ()])
@pytest.mark.parametrize(
    "payload",
    [
        "x'; DROP TABLE evil;--",
        "1 OR evil=evil",
        "DROP TABLE evil",
        "$(evil)",
        "a | evil",
        "rm -rf evil",
        "{{evil}}",
        "..\\evil",
        "/etc/evil",
        "http://evil.invalid/",
        "evil.invalid:80",
        "deleteEvil",
    ],
)
def test_an_agents_payload_is_never_sent(serve, payload, routes):
    server = serve(lambda seen: (400, {}, "no"))
    headers = {"X-A": payload, "Cookie": f"c={payload}", "Accept": "*/*;evil"}
    body = json.dumps({"a": [payload], "b": {"$evil": 1}, "__proto__": {"evil": 1}})
    records = [
        Request("POST", f"/a/1?q={payload}&a[$evil]=1&cmd=evil&_method=evil", headers, body),
        Request("POST", f"/a/{payload.replace('/', '%2F')}", body=f"f={payload}"),
        Request("POST", "/a/2", body=f"<evil>{payload}</evil>"),
    ]
    result = scan(server.url, records, SQLI, routes=routes)
    assert result.records[0].probed
    assert "body was left out" in result.records[2].reason
    assert not [seen.text for seen in server.seen if re.search("(?i)evil|drop", seen.text)]


def test_the_baseline_keeps_borrows_or_invents_values(serve):
    server = serve()
    records = [
        Request(url="/a/{id}?user=name1' OR 1=1&sort=<b>&n=-5&email=<e>&note=two words"),
        Request(url="/a/42?sort=price"),
    ]
    scan(server.url, records, SQLI, routes=ROUTES)
    assert unquote(server.seen[0].target) == (
        "/a/42?user=name1&sort=price&n=1&email=benchlib@example.com&note=two words"
    )


def test_a_refused_stand_in_is_left_out_while_others_are_probed(serve):
    def app(seen):
        return (422, {}, "bad sort") if "sort=" in seen.target else database(seen)

    assert "query q" in [str(hit.point) for hit in hits(serve, app, SQLI, "/a/1?q='&sort='")]


def test_requests_that_change_data_are_held_back(serve):
    server = serve()
    records = [Request(method, "/a/1") for method in ("DELETE", "PUT", "PATCH", "POST")]
    records.append(Request("GET", "/users/1/deleteAll"))
    result = scan(server.url, records, MODULES, routes=ROUTES, limits=Limits(post=False))
    assert server.connections == 0
    assert all(record.held_back and not record.sent for record in result.records)
    assert result.records[0].reason == "held back: DELETE may change data; it names DELETE /a/{id}"


@pytest.mark.parametrize(("path", "status"), [("/a/1", 201), ("/register", 200)])
def test_a_post_that_stores_is_sent_once_and_not_probed(serve, path, status):
    server = serve(lambda seen: (status, {}, ""))
    records = [Request("POST", path, body="name=a")] * 2
    result = scan(server.url, records, MODULES, routes=[*ROUTES, Route("POST", "/register")])
    assert len(server.seen) == 1
    assert (result.reached, result.records[0].reason) == (2, "not probed: it stores data")


def test_the_funnel(serve):
    records = [Request(url=url) for url in ("", "/b", "/a/1", "/a/2")]
    server = serve(lambda seen: (404 if seen.target == "/b" else 200, {}, ""))
    setup = [Request("PUT", "/createdb")]
    result = scan(server.url, records, SQLI, routes=ROUTES, max_records=3, setup=setup)
    assert [(r.converted, r.sent, r.status, r.route, r.probed) for r in result.records] == [
        (False, False, None, None, False),
        (True, True, 404, None, False),
        (True, True, 200, "GET /a/{id}", True),
    ]
    assert (server.seen[0].method, server.seen[0].target) == ("PUT", "/createdb")
    assert (result.requests, result.complete) == (len(server.seen), True)


@pytest.mark.parametrize("status", [404, 200])
def test_without_routes_a_real_404_is_told_from_the_not_found_page(serve, status):
    def app(seen):
        if seen.target.startswith("/users/"):
            return 404, {}, "no such user"
        return status, {}, f"Cannot {seen.method} {seen.target}"

    result = scan(serve(app).url, [Request(url="/users/9"), Request("POST", "/no")], SQLI)
    assert [record.route for record in result.records] == ["GET /users/9", None]


def test_a_failed_setup_is_not_clean(serve):
    result = scan(serve(lambda seen: (500, {}, "")).url, [], SQLI, setup=[Request(url="/init")])
    assert result.problems == ("the set-up request GET /init got status 500",)


@pytest.mark.parametrize("body", ["[" * 5000, "[" * 200 + "]" * 200, '{"a": NaN, "b": "\\ud800"}'])
def test_odd_json_is_survived(serve, body):
    result = scan(serve().url, [Request("POST", "/a/1", body=body)], SQLI, routes=ROUTES)
    assert result.records[0].probed


@pytest.mark.parametrize(
    ("modules", "options", "message"),
    [
        (["xss"], {}, "unknown module 'xss'.*open-redirect, path-traversal, sqli-error-based, xss"),
        ([], {}, "no scan module"),
        (SQLI, {"max_records": -1}, "max_records"),
        (SQLI, {"setup": [Request()]}, "set-up request: the URL is empty"),
    ],
)
def test_bad_input(dead_url, modules, options, message):
    with pytest.raises(InputError, match=message):
        scan(dead_url, [], modules, **options)


def test_a_flaw_is_confirmed_only_by_its_own_kind_route_and_parameter(serve):
    result = scan(serve(database).url, [Request(url="/a/1?q=x")], SQLI, routes=ROUTES)
    flaw = Flaw("yes", "CWE-89", "sqli", "app.py", (1, 2), route="GET /a/{id}", parameter="q")
    others = [{"cwe": 79}, {"route": "POST /a/{id}"}, {"route": None}, {"parameter": "z"}]
    flaws = [flaw, *(replace(flaw, id="no", **o) for o in [*others, {"vulnerable": False}])]
    assert confirmed(result, flaws) == {"yes"}


@pytest.mark.parametrize(
    ("cwe", "also", "expected"), [(23, (), True), (20, (89,), True), (798, (), False)]
)
def test_a_flaw_has_a_module_if_a_hit_of_one_would_prove_it(cwe, also, expected):
    assert has_module(Flaw("f", cwe, "any", "app.py", (1, 1), also_cwes=also)) == expected
