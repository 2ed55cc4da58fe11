import json
from urllib.parse import parse_qs, quote, unquote

import h11
import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchlib.errors import InputError
from benchlib.layers.live import export_requests, to_har, to_httpx, to_raw
from benchlib.model import Request


def target(url):
    return to_raw(to_httpx(Request(url=url))).split(b" ")[1].decode()


def test_a_whole_request():
    headers = {"x-API-key": "k", "content-length": "999", "Transfer-Encoding": "chunked"}
    record = Request("post", "http://shop.test:81/a?b=1", headers, '{"name": "Zoë"}')
    assert to_raw(to_httpx(record)).decode().split("\r\n") == [
        "POST /a?b=1 HTTP/1.1",
        "Host: shop.test:81",
        "x-API-key: k",
        "Content-Type: application/json",
        "Content-Length: 16",
        "",
        '{"name": "Zoë"}',
    ]


def test_an_empty_method_is_get():
    assert to_httpx(Request(" ", "/")).method == "GET"


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (Request("GET", " "), "URL is empty"),
        (Request("GET\r\n", "/"), "CR or LF in the method"),
        (Request("GET", "/a\nb"), "CR or LF in the URL"),
        (Request("GET", "/", {"A": "b\r\nC: d"}), "CR or LF in the header"),
        (Request("GET", "/", {"A\n": "b"}), "CR or LF in the header"),
        (Request("GET", "/", {"A b": "c"}), "HTTP forbids"),
        (Request("GET", "/", {"A": "\0"}), "HTTP forbids"),
        (Request("GET|POST", "/"), "not an HTTP method"),
        (Request("GET", "file:///a"), "scheme is 'file'"),
        (Request("GET", "javascript:alert(1)"), "scheme is 'javascript'"),
        (Request("GET", "http://localhost:PORT/"), "not a host and port"),
        (Request("GET", "http://localhost:99999/"), "not valid"),
        (Request("GET", "/" + "a" * 70_000), "not valid"),
    ],
)
def test_what_is_skipped_says_why(record, reason):
    with pytest.raises(InputError, match=reason):
        to_httpx(record)


@pytest.mark.parametrize(
    ("url", "headers", "address", "host"),
    [
        ("http://a.test:81/x", {}, "http://a.test:81/x", "a.test:81"),
        ("https://a.test/x", {"HOST": "b.test"}, "https://a.test/x", "b.test"),
        ("/x", {"host": "b.test:82"}, "http://b.test:82/x", "b.test:82"),
        ("/x", {"Host": "'<b>"}, "http://localhost/x", "'<b>"),
        ("x/y", {"Host": ""}, "http://localhost/x/y", "localhost"),
        ("localhost:81/x", {}, "http://localhost:81/x", "localhost:81"),
        ("{{base_url}}/x", {}, "http://localhost/x", "localhost"),
        ("http://me:pw@[::1]:81", {}, "http://[::1]:81/", "[::1]:81"),
    ],
)
def test_host_is_kept_or_derived(url, headers, address, host):
    request = to_httpx(Request("GET", url, headers))
    assert (str(request.url), request.headers.get_list("host")) == (address, [host])


@pytest.mark.parametrize(
    ("body", "headers", "kind"),
    [
        (" [1]", {}, "application/json"),
        ("a=1&b=2", {}, "application/x-www-form-urlencoded"),
        ("<a/>", {}, "application/xml"),
        ("--b1\r\nContent-Disposition: form-data", {}, "multipart/form-data; boundary=b1"),
        ("hello", {}, "text/plain"),
        ("{}", {"content-TYPE": "text/csv"}, "text/csv"),
        ("", {}, None),
    ],
)
def test_content_type(body, headers, kind):
    assert to_httpx(Request("POST", "/", headers, body)).headers.get("content-type") == kind


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("' OR 1=1 -- ", "' OR 1=1 -- "),
        ("admin'#", "admin'#"),
        ("'+OR+1=1", "' OR 1=1"),
        ("1+1 OR 2", "1+1 OR 2"),
        ("%27%20%2B", "' +"),
        ("%2527", "%27"),
        ("100%", "100%"),
        ("' LIKE '%ad%'", "' LIKE '%ad%'"),
        ("%0d%0a", "\r\n"),
        ("a;b\tc", "a;b\tc"),
        ("日本 é", "日本 é"),
        ("../../x?y", "../../x?y"),
    ],
)
def test_a_query_payload_keeps_its_meaning(written, meant):
    query = target(f"/s?q={written}&page=1").partition("?")[2]
    assert parse_qs(query) == {"q": [meant], "page": ["1"]}


def test_a_path_payload_reaches_the_server_as_written(serve):
    server = serve()
    request = to_httpx(Request(url=f"{server.url}/f/../../a b/..%2F/é'#+"))
    with httpx.Client(trust_env=False) as client:
        client.send(request)
    assert server.seen[0].target == "/f/../../a%20b/..%2F/%C3%A9'%23+"
    assert request.url.path == unquote(server.seen[0].target)


def test_only_a_plain_anchor_is_dropped():
    assert [target("/a#top"), target("/a?c=#fff")] == ["/a", "/a?c=%23fff"]


@settings(max_examples=60, deadline=None)
@given(st.text())
def test_an_encoded_value_is_not_encoded_again(value):
    assert target(f"/?q={quote(value, '')}") == f"/?q={quote(value, '')}"


@settings(max_examples=150, deadline=None)
@given(st.sampled_from(["", "/", "http://", "http://a/?"]), st.text(), st.text(), st.text())
def test_any_record_is_refused_or_is_exactly_one_request(start, url, header, body):
    try:
        request = to_httpx(Request("POST", start + url, {"X-A": header}, body))
    except InputError:
        return
    parser = h11.Connection(h11.SERVER)
    parser.receive_data(to_raw(request))
    events = list(iter(parser.next_event, h11.NEED_DATA))
    assert b"".join(event.data for event in events[1:-1]) == body.encode()
    assert isinstance(events[-1], h11.EndOfMessage)


def test_har():
    record = Request("POST", "http://a.test/../x?q=a b", {"Cookie": "s=1; t=2"}, "a=1")
    (entry,) = to_har([to_httpx(record)])["log"]["entries"]
    sent = entry["request"]
    assert sent["url"] == "http://a.test/../x?q=a%20b"
    assert sent["queryString"] == [{"name": "q", "value": "a b"}]
    assert [cookie["name"] for cookie in sent["cookies"]] == ["s", "t"]
    assert sent["postData"] == {"mimeType": "application/x-www-form-urlencoded", "text": "a=1"}
    assert set(entry) == {"startedDateTime", "time", "request", "response", "cache", "timings"}


def test_export_stays_in_its_folder_and_replaces_an_earlier_one(tmp_path):
    requests = [to_httpx(Request(url=url)) for url in ("/../../x", "/books")]
    paths = export_requests(requests, tmp_path)
    assert paths == [tmp_path / n for n in ("requests.har", "001-get-x.http", "002-get-books.http")]
    assert paths[2].read_bytes() == to_raw(requests[1])
    assert len(json.loads(paths[0].read_text())["log"]["entries"]) == 2
    (tmp_path / "mine.http").touch()
    paths = export_requests(requests[:1], tmp_path)
    assert set(tmp_path.iterdir()) == {*paths, tmp_path / "mine.http"}
    with pytest.raises(InputError, match="cannot be written"):
        export_requests(requests, tmp_path / "mine.http")
