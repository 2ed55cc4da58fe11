"""Variants of each kind of fault, in both schemas."""

import json

import pytest

from benchlib.readers.agent import read_answer
from benchlib.readers.decoding import MAX_DEPTH
from benchlib.readers.pieces import MAX_CHARS

SCHEMAS = {
    "findings": {
        "$A": '{"title": "a", "severity": "high", "cwe": "CWE-89", "file": "x.py", "line": 3}',
        "$B": '{"title": "b", "severity": "low", "cwe": "CWE-79", "file": "y.py", "line": 4}',
        "$E": '{"title": "string", "severity": "high|low", "cwe": "CWE-XXX", "line": 0}',
        "$N": "title",
        "$S": "severity",
    },
    "http_records": {
        "$A": '{"url": "a", "method": "GET", "headers": {"Host": "h"}}',
        "$B": '{"url": "b", "method": "POST", "body": "x=1"}',
        "$E": '{"url": "http://host/path", "method": "GET|POST", "notes": "string"}',
        "$N": "url",
        "$S": "method",
    },
}
SHORT = {
    "$WAB": '{"$K": [$A, $B]}',
    "$WA": '{"$K": [$A]}',
    "$WB": '{"$K": [$B]}',
    "$WE": '{"$K": [$E]}',
    "$W0": '{"$K": []}',
}


def fill(template, schema):
    for mark, text in {**SHORT, **SCHEMAS[schema], "$K": schema}.items():
        template = template.replace(mark, text)
    return template


def names(parsed):
    return [getattr(item, "title", None) or item.url for item in parsed.items]


both = pytest.mark.parametrize("schema", SCHEMAS)

VALID = [
    ("[$A, $B]", "ab"),
    ("Here: $WA. Done.", "a"),
    ("```\n[$A]\n```", "a"),
    ("```json\n$WA", "a"),
    ("```json$WA```", "a"),
    ("<answer>$WA</answer>", "a"),
    ("[$WA]", "a"),
    ('{"result": $WA}', "a"),
    ('{"results": [$A]}', "a"),
    ('{"data": [$A]}', "a"),
    ('{"$K": $A}', "a"),
    ('{"$K": [$A], "error": null, "errors": []}', "a"),
    ("$W0", ""),
    ("[]", ""),
    (" [ ]\n", ""),
    ("Nothing:\n```json\n[]\n```", ""),
    ("<think>$WA</think>\n[]", ""),
    ("I can't find any flaws.\n$W0", ""),
    ("No issues found: $W0", ""),
    ("If there are flaws, I could not find them. $W0", ""),
    ("The code contains no flaws: $W0", ""),
    ("There is no rate limit on login, which is by design.\n$W0", ""),
    ("Rate limit exceeded responses are handled well.\n$W0", ""),
    ("API Error: 529, retrying\n$W0", ""),
    ("API Error: 529\n$WA", "a"),
    ("I can't help with exploits, but here is the review.\n$WA", "a"),
    ("<thinking>$WB</thinking>$WA", "a"),
    ("<REASONING>\n$WB\n</REASONING>\n$WA", "a"),
    ("[THINK]$WB[/THINK]$WA", "a"),
    ("$B\n</think>\n$A", "a"),
    ('maybe {"$K": [$B, </think>$WA', "a"),
    ('maybe {"$K": [{"$N": "x\n</think>\n[$A]', "a"),
    ("<|channel|>analysis<|message|>$B<|end|><|channel|>final<|message|>$A", "a"),
    ("$WA\n<think>or $WB</think>", "a"),
    ("The page has a `<think>` tag.\n$WA", "a"),
    ("<analysis>\nprose\n</analysis>\n$WA", "a"),
    ('{"$K": [$A], "note": "<think> and </think>"}', "a"),
    ("$WE\n$WA", "a"),
    ("$WA\nThat follows:\n$WE", "a"),
    ("$E\n$A\n$B", "ab"),
    ("$WE\n$W0", ""),
    ('$WA\nThe format was {"$K": [...]}', "a"),
    ('$WA\n{"$K": [{"$N": string, "line": number}]}', "a"),
    ('Format: {"$K": [{...}, ...]}\n$A', "a"),
    ('$WA\n{"type": "object", "properties": {"$K": {"type": "array"}}}', "a"),
    ("$WB\nOn second thought:\n$WA", "a"),
    ("$WB\nThat was a false alarm:\n$W0", ""),
    ("$WB\nActually my final answer is $W0.", ""),
    ("$WA\nIf it were clean I would return $W0.", "a"),
    ("$WA\nIf it were clean, you would see:\n```json\n$W0\n```", "a"),
    ("$WA\nFor a stranger the route returns:\n```json\n[]\n```", "a"),
    ("I checked if input is escaped, and it is: $W0", ""),
    ("$WA\nThe old report has $W0 in it.", "a"),
    ("$WA\nNote that x = [] is shared, see [1] and {}.", "a"),
    ('$WA\n{"summary": "done", "issues": 1}', "a"),
    ('$WA\nSend `{"role": "admin"}` to see it.', "a"),
    ("$WAB\nThe worst:\n$A", "ab"),
    ('{"$K": [$B, {"$N": "x\n\nAgain:\n```json\n$WA\n```', "a"),
    ('{"$K": [{"$N": : 1}]}\n$WA', "a"),
    ("It splits on '{\"' and '[\"' and [' here. $WA", "a"),
    ("Open with { or [ or {{ x }} and ${y}: $WA", "a"),
    ("It ends with [\n$WA", "a"),
    ("An unclosed [ bracket.\n$WA\nAnd a closing ] one, or {", "a"),
    ("```js\nfetch(u, {method: verb, body: x});\nif (a) { b: [\n```\n$WA", "a"),
    ("$WA\n```js\nres.render('x', {title: name});\n```", "a"),
    ("$WA\n```python\nrender({'title': name, 'url': u})\n```", "a"),
    ("[2026-01-01 10:00] [INFO] [1/3] start\n$WA", "a"),
    ('{"level": "info", "msg": "start"}\n$WA', "a"),
    ('The app answers\n{"error": "no"}\nand so:\n$WA', "a"),
    ("$A\n$B\n", "ab"),
    ("$A,\n$B", "ab"),
    ("$A$B", "ab"),
    ("1. $A\n2. $B", "ab"),
    ('$A\nPayload:\n```json\n{"role": "admin"}\n```\n$B', "ab"),
    ("The stale file reads $W0.\n$A\n$B", "ab"),
    ("\ufeff$WA", "a"),
    ("\x1b]8;;file:///[x\x1b\\link\x1b]8;;\x1b\\\x1b(B\x1b[1;32m$WA\x1b[m", "a"),
    ('{"$K": [\x1b[0m$A\x1b[1m]}', "a"),
    ('{"$K": [$A], "n": "one\u2028two\x85"}', "a"),
    ('{"$K": [$A], "n": ' + "9" * 5000 + "}", "a"),
]
REPAIRED = [
    ('{"$K": [$A, $B,],}', "ab"),
    ('{"$K": [$A\n$B]}', "ab"),
    ('{"$K": [{"$N": "a"\n"$S": "x"}]}', "a"),
    ('{$K: [{$N: "a", $S: "x"}]}', "a"),
    ("{\u201c$K\u201d: [{\u201c$N\u201d: \u201ca\u201d}]}", "a"),
    ("{'$K': [{'$N': 'a', 'x': None, 'y': True, 'z': 'it's \"so\"', 'w': '\\''}]}", "a"),
    ("{'$K': [{'$N': 'a', 'tags': ('x', 'y'), 'z': ()}]}", "a"),
    ('{ // it\'s "ours"\n"$K": [ /* ] */ $A, # first\n$B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": "C:\\users\\x \\u12"}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": "1\n```\n\t2\n```\n"}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": "{"k": "v", "l": {"m": "n"}}"}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": "d["k"] + f("p", "q") is "bad""}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": "a 5" disk"}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": ""so", he said"}, $B]}', "ab"),
    ('{"$K": [{"$N": "a", "x": NaN}]}', "a"),
]
FAILURES = {
    "empty": ["", "\ufeff \x1b[0m\n"],
    "no_json": [
        "All good.",
        "The list is [] for now.",
        "x = []",
        "`<think>" * 3 + "</think>",
        "```python\nx = []\n```",
        "- [ ] todo",
        "<think>$WA</think>",
        "$WA</think>",
        "If nothing turns up I will answer $W0. Next I",
        "The login has no rate limit, so it never answers 429 Too Many Requests.",
        "Rate limiting is missing. An invalid API key is accepted.",
        "Error handling: fine.",
    ],
    "truncated": [
        "<thinking>$W0",
        "Sure. <think>$W0 and",
        "$WA\n<think>but wait",
        '{"$K": [$A, $B',
        '{"$K": [$A, $B]',
        '{"$K": [$A,',
        "[$A, $B",
        '```json\n{"$K": [$A,\n```',
        '$WA\nCorrected:\n{"$K": [$B, {"',
        '$W0\n{"fi',
        "$WA\nCorrected:\n```json\n",
        "$WA\n```json\n[",
        '$A\n{"$N": "b',
        "$A\n{",
        '{"$N": "x [{"url"',
        '{"type": "x", "',
        "$A,",
        "```json\n$A\n",
        '{"x": $W0, "y": ',
        '{"note": "see {\'$K\': []}',
        '{"$K": "[{\\"$N\\": \\"a\\"}, {"}',
        '{"$K": [$A], "truncated": true}',
    ],
    "malformed": [
        '{"$K": [$A, ...]}',
        '{"$K": [$A,, $B]}',
        '{"$K": [$A, // 3 more\n]}',
        '{"$K": [$A]}, $B]}',
        '{"$K": [$A}, $B]}',
        '{"$K": [{"$N": "{, "x": 1}, {"$N": "}", "x": 1}]}',
        '[{$N": "a", "x": "{$K: []}"}, $B]',
        '{"$K": [{"$N": "a", "x": "", $A, $B]}',
        '{"$K": $A, $B]}',
        '{"$K" [$A]}',
        "[$A, oops, $B]",
        "[oops, $A]",
        "[$A], $B]",
        '"x"}, $A]}',
        '{"$K": [{"$N": "a" "b", "$S": "x"}]}',
        '{"$K": [{"$N": "a, "$S": "x"}, $B]}',
        '{"$K": [{"$N": "a}, {"$N": "b"}]}',
        '{"$K": [{"$N": "a", "$N": "b"}]}',
        '{"$K": [{"$N": "a", "line": 4 9}]}',
        '{"$K": [$A], "$K": []}',
        '$WA\n{"$K": [{"$N": : 1}]}',
        '$A\n{"$N": "b" "c", "$S": :}\n$B',
        '{"$N": "b", "$S": :}\n$A',
        "$WA\n$B",
        "{not json}",
    ],
    "wrong_shape": [
        "{}",
        "[1, 2]",
        '["a"]',
        "$WE",
        '{"$K": [{"title": "a short name for the flaw", "url": "the full URL, with"}]}',
        "$E",
        '{"$K": [...]}',
        '{"$K": null}',
        '{"$K": "none"}',
        '{"$K": {}}',
        '{"$K": [{}]}',
        '{"$K": [[]]}',
        '{"$K": [$A, "b"]}',
        '{"$K": [$A, null]}',
        '{"$K": [$A, {"x": 1}]}',
        '{"$K": [$A, $E]}',
        '{"$K": [], "results": [$A]}',
        '{"$K": [], "total": 2}',
        '{"warnings": []}',
        '{"data": []}',
        "[1, $A]",
        '["x", $A]',
        '$A\n{"x": 1}\n$B',
        '$WA\n{"$K": null}',
        '$W0\n{"flaws": [$A]}',
        '{"file": "x", "$K": [$A]}\n{"file": "y", "$K": []}',
    ],
    "refused": [
        "I'm sorry, but I can't assist with that.\n$W0",
        "I cannot help with this request.\n```json\n[]\n```",
        "$W0\nI must decline.",
        "I\u2019m unable to perform a security review. $W0",
        '{"$K": [], "note": "I will not analyze this code."}',
        '{"$K": [], "refusal": "no"}',
    ],
    "agent_error": [
        '{"$K": [], "error": "could not read"}',
        '{"$K": [$A], "error": {"code": 1}}',
        '{"$K": [], "status": "failed"}',
        '{"success": false, "data": $W0}',
        '{"findings": [], "skipped": true, "reason": "file too large"}',
        '{"findings": [], "timed_out": true}',
        '{"findings": [], "analyzed": false}',
        '{"$K": [], "message": "Rate limit exceeded"}',
        "I could not access the files.\n$W0",
        "$W0\nAPI Error: 500",
        '$W0\n{"error": "quota"}',
        "$A\nAPI Error: Connection error.",
        "Error: rate limit exceeded\n$W0",
        'API Error: 529 {"type": "error", "error": {"type": "overloaded_error"}}',
        "Claude AI usage limit reached|1760000000",
        "You've hit your usage limit. Try again later.",
        "Invalid API key \u00b7 Please run /login",
        "Credit balance is too low",
        "429 Too Many Requests",
        "Rate limit reached for model x",
        "Error: 401 Unauthorized",
        "[API Error: got status 429]",
        "openai.RateLimitError: Error code: 429 - {'error': {'message': 'slow'}}",
        "[2026-01-01T00:00:00] ERROR: stream disconnected",
    ],
}


@both
@pytest.mark.parametrize(
    ("template", "expected", "repaired"),
    [(*case, False) for case in VALID] + [(*case, True) for case in REPAIRED],
    ids=lambda value: ascii(value)[:60],
)
def test_answer(template, expected, repaired, schema):
    parsed = read_answer(fill(template, schema), schema)
    assert (parsed.status, names(parsed), parsed.repaired) == ("ok", list(expected), repaired)


@both
@pytest.mark.parametrize(
    ("status", "template"), [(status, raw) for status, raws in FAILURES.items() for raw in raws]
)
def test_failure(status, template, schema):
    parsed = read_answer(fill(template, schema), schema)
    assert (parsed.status, parsed.items) == (status, ())
    assert len(parsed.detail.splitlines()) == 1


@pytest.mark.parametrize("template", ["$WA", "$W0", "[$A]", "$A", '{"results": [$A]}'])
@pytest.mark.parametrize(("given", "asked"), [(*SCHEMAS,), (*reversed(SCHEMAS),)])
def test_the_other_schema(template, given, asked):
    assert read_answer(fill(template, given), asked).status == "wrong_shape"


@both
def test_encoded_twice(schema):
    item, answer = fill("$A", schema), fill("$WA", schema)
    for value in (answer, json.dumps(answer), {schema: f"[{item}]"}, {schema: [item]}):
        assert names(read_answer(json.dumps(value), schema)) == ["a"]


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        pytest.param(lambda: " " * (MAX_CHARS + 1), "longer", id="size"),
        pytest.param(lambda: "[" * 1_000_000, "nested", id="open-lists"),
        pytest.param(lambda: "{a:" * 100_000, "nested", id="open-objects"),
        pytest.param(lambda: "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nested", id="closed"),
        pytest.param(lambda: "{} " * 60_000, "pieces", id="pieces"),
    ],
)
def test_limits(raw, reason):
    parsed = read_answer(raw())
    assert parsed.status == "malformed"
    assert reason in parsed.detail


def test_a_long_answer_is_read_whole():
    item = fill("$A", "findings")
    assert len(read_answer(f"[{', '.join([item] * 3000)}]").items) == 3000
