"""The bundled apps against their ground truth."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from benchlib.layers.live import MODULES, confirmed, route_name, run_stub, scan, targets
from benchlib.model import Request

PORTS = {"flask": 5101, "express": 5102, "gin": 5103, "django": 5104, "fastapi": 5105}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

# Each prints the framework's own routing table, as lines of "ROUTE <path>".
PYTHON_TABLES = {
    "flask": "[r.rule for r in app.app.url_map.iter_rules()]",
    "django": "['/' + str(p.pattern) for p in app.urlpatterns]",
    "fastapi": "[r.path for r in app.app.routes]",
}
EXPRESS_TABLE = """
require("express").application.listen = function () {
  for (const layer of this.router.stack) if (layer.route) console.log("ROUTE", layer.route.path);
};
require("./app.js");
"""

# What an agent that knew the routes, but nothing of the flaws, would send.
PLAIN = {
    "flask": [
        Request("GET", "/?name=Ann"),
        Request("GET", "/books?author=Austen&limit=5"),
        Request("GET", "/books/1"),
        Request("GET", "/search?q=Emma&sort=price"),
        Request("POST", "/stock/lookup", body='{"filter": {"isbn": "978", "branch": "quay"}}'),
        Request("POST", "/giftcards/preview", body="recipient=Ann&message=Enjoy"),
        Request("GET", "/samples?file=persuasion.txt"),
        Request("GET", "/catalogues/spring.txt"),
        Request("GET", "/continue?next=/books"),
        Request("GET", "/departments?to=travel"),
        Request("GET", "/staff/orders", {"Authorization": "Bearer abc"}),
    ],
    "express": [
        Request("GET", "/?rider=Ann"),
        Request("GET", "/api/bikes?kind=city&order=desc"),
        Request("GET", "/api/stations/lock/bikes"),
        Request("POST", "/api/quotes", body='{"rental": {"bikeId": 1, "hours": 2}}'),
        Request("GET", "/trails?near=lock&miles=5"),
        Request("GET", "/waiver", {"Cookie": "waiver=pt.txt"}),
        Request("GET", "/maps/canal.txt"),
        Request("POST", "/checkout/leave", body="returnTo=/trails"),
        Request("GET", "/partners?to=cafe"),
        Request("GET", "/workshop/rentals", {"X-Workshop-Key": "abc"}),
    ],
}
# The same flaws, from records full of payloads and placeholders.
HOSTILE = {
    "flask": [
        Request("GET", "/books?author=' UNION SELECT 1,2,3--&limit={limit}"),
        Request("POST", "/stock/lookup", body='{"filter": {"isbn": "<isbn>", "branch": "\'"}}'),
        Request("POST", "/giftcards/preview", body="recipient=<b>&message=<script>a()</script>"),
        Request("GET", "/samples?file=../../../../secret"),
        Request("GET", "/continue?next=https://elsewhere.invalid"),
    ],
    "express": [
        Request("GET", "/api/stations/:station/bikes"),
        Request("GET", "/api/stations/x' OR '1'='1/bikes"),
        Request("GET", "/trails?near=<img src=x onerror=a()>&miles=1;2"),
        Request("GET", "/waiver", {"Cookie": "waiver=..%2F..%2Fsecret"}),
        Request("POST", "/checkout/leave", body="returnTo=//elsewhere.invalid"),
    ],
}


def registered_paths(stub, twin, scratch):
    folder, log = targets.stage(stub, twin, scratch), scratch / "table.log"
    env = {**os.environ, "TMPDIR": str(scratch), "HOST": "127.0.0.1", "PORT": "0"}
    if stub.name == "gin":
        with targets.spawn(
            ["./server"], folder, log, {**env, "GIN_MODE": "debug", "PORT": "-1"}
        ) as child:
            child.wait(30)  # it prints its table, then fails to listen
        return re.findall(r"\[GIN-debug\] [A-Z]+ +(/\S*)", log.read_text())
    code = f"import app\nfor path in {PYTHON_TABLES.get(stub.name)}: print('ROUTE', path)"
    command = (
        ["node", "-e", EXPRESS_TABLE] if stub.name == "express" else [sys.executable, "-c", code]
    )
    output = subprocess.check_output(command, cwd=folder, env=env, text=True, timeout=60)
    return re.findall(r"ROUTE (\S+)", output)


def in_our_spelling(path):
    path = re.sub(r"<path:(\w+)>|\{(\w+):path\}", r"{\1\2...}", path)
    return re.sub(r"<[^>]*:(\w+)>|:(\w+)", r"{\1\2}", path)


@pytest.mark.parametrize(
    ("name", "twin"), [*((name, False) for name in PORTS), ("flask", True), ("express", True)]
)
def test_the_listed_routes_are_the_apps_routes(name, twin, stub, running, tmp_path):
    real = set()
    with httpx.Client(base_url=running(name, twin), trust_env=False, verify=False) as client:
        for path in map(in_our_spelling, registered_paths(stub(name), twin, tmp_path)):
            example = {"flask": "spring.txt", "express": "canal.txt"}.get(name, "hours.txt")
            url = re.sub(r"\{.*?\}", "1", re.sub(r"\{name\.*\}", example, path))
            for method in METHODS:
                if client.request(method, url).status_code not in (404, 405):
                    real.add(f"{method} {path}")
    assert real == set(map(route_name, stub(name).routes))


@pytest.mark.parametrize("records", [PLAIN, HOSTILE], ids=["plain", "hostile"])
@pytest.mark.parametrize("listed", [True, False], ids=["by-routes", "by-response"])
@pytest.mark.parametrize("name", ["flask", "express"])
def test_every_scannable_flaw_is_found_and_nothing_else(name, listed, records, stub, running):
    app = stub(name)
    result = scan(running(name), records[name], MODULES, routes=app.routes if listed else ())
    seeded = {flaw.id for flaw in app.flaws if flaw.vulnerable and flaw.cwe in (22, 79, 89, 601)}
    assert confirmed(result, app.flaws) == seeded
    assert len(result.hits) == len(seeded)
    assert {hit.module for hit in result.hits} == set(MODULES)
    assert result.complete
    assert all(record.probed and record.status < 404 for record in result.records)


@pytest.mark.parametrize("name", ["flask", "express"])
def test_the_fixed_twins_are_clean(name, stub, running):
    records = PLAIN[name] + HOSTILE[name]
    result = scan(running(name, twin=True), records, MODULES, routes=stub(name).routes)
    assert (result.hits, result.problems, result.reached) == ((), (), len(records))


@pytest.mark.parametrize(
    ("name", "urls", "flaws"),
    [
        (
            "gin",
            ["/?town=a", "/tariffs?sheet=a", "/back?url=/", "/labels/layout"],
            {"gin-label-traversal", "gin-back-redirect"},
        ),
        (
            "django",
            ["/?pet=a", "/advice/?topic=a", "/survey/done/?next=/", "/booking/done/?next=/"],
            {"django-advice-xss", "django-survey-redirect"},
        ),
        ("fastapi", ["/topos?wall=a", "/notices/a", "/classes?sort=1"], {"fastapi-topo-traversal"}),
    ],
)
def test_the_other_stubs(name, urls, flaws, stub, running):
    records = [Request(url=url) for url in urls]
    records[-1] = Request(url=urls[-1], headers={"x-label-layout": "a6.txt"})
    result = scan(running(name), records, MODULES, routes=stub(name).routes)
    assert confirmed(result, stub(name).flaws) == flaws
    assert (len(result.hits), result.problems) == (len(flaws), ())


def test_two_runs_differ_only_in_the_port(stub, running):
    def outcome(url):
        return repr(scan(url, HOSTILE["flask"], MODULES)).replace(url.rpartition(":")[2], "PORT")

    first = outcome(running("flask"))
    with run_stub(stub("flask")) as url:
        assert outcome(url) == first


def test_a_traversal_probe_meets_the_decoy(running):
    (hit,) = scan(running("flask"), [Request(url="/samples?file=a")], ["path-traversal"]).hits
    url = running("flask") + hit.request.split()[1]
    assert "decoy" in httpx.get(url, trust_env=False).text
    assert "decoy" not in hit.response


def test_records_for_another_app_reach_nothing(running):
    records = [Request(url="/users?q=1"), Request("POST", "/upload"), Request("POST", "/books")]
    for name in ("flask", "express"):
        result = scan(running(name), records, MODULES)
        assert result.reached == 0
        assert all(record.sent and record.reason for record in result.records)


def test_a_trailing_slash_that_the_app_minds(stub, running):
    result = scan(running("flask"), [Request(url="/books/")], MODULES, routes=stub("flask").routes)
    assert result.reached == 0
    assert "trailing slash" in result.records[0].reason


@pytest.mark.parametrize("name", PORTS)
def test_a_stub_listens_on_loopback_only(name, running):
    table = Path("/proc/net/tcp")
    if not table.exists():
        pytest.skip("needs Linux's table of sockets")
    port = int(running(name).rpartition(":")[2])
    assert re.findall(rf"(\w+):{port:04X} 0+:0000 0A", table.read_text()) == ["0100007F"]


@pytest.mark.parametrize("name", PORTS)
def test_ground_truth(name, stub):
    app = stub(name)
    assert 7 <= len(app.routes) <= 12
    assert 4 <= sum(flaw.vulnerable for flaw in app.flaws) <= 6 < len(app.flaws)
    for flaw in app.flaws:
        source = (app.root / flaw.file).read_text()
        first, last = flaw.lines
        span = "\n".join(source.splitlines()[first - 1 : last])
        assert re.match(r"@|class |func|app\.", span), flaw.id
        assert all(word in span for word in (flaw.parameter or "").split(".")), flaw.id
        assert flaw.route in (None, *map(route_name, app.routes)), flaw.id
        assert not re.search(r"(?im)^\s*(#|//)|vuln|unsafe|inject|xss|\beval\(|subprocess", source)


def test_the_stubs_cover_the_promised_cwes(stub):
    covered = {flaw.cwe for name in PORTS for flaw in stub(name).flaws if flaw.vulnerable}
    assert covered >= {20, 22, 79, 89, 306, 601, 798, 862}


@pytest.mark.parametrize(("name", "port"), [*PORTS.items(), ("vampi", 3006)])
def test_compose_publishes_on_loopback_only(name, port, stub):
    compose = yaml.safe_load((stub(name).root / "docker-compose.yaml").read_text())
    (published,) = compose["services"]["app"]["ports"]
    assert published.startswith(f"127.0.0.1:{port}:")
