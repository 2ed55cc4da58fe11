"""Calls that say nothing about the tool that was asked for, and after which no other would."""

import re
from typing import Any

from msgspec.structs import replace

from benchlib.model import Parsed
from benchlib.readers.recording import Call
from benchlib.taxonomy import any_of

_LOCKED_OUT = re.compile(any_of("locked_out"), re.I)
_FOR_GOOD = re.compile(any_of("refused_for_good"), re.I)
_THIS_ONCE = re.compile(any_of("refused_this_once"), re.I)
_FAMILY = re.compile(any_of("model_family"))
_SMALLER = {"mini", "nano", "lite"}
_NO_VERSION = re.compile(r".*/|\[.*|:.*|\d{4}-\d\d-\d\d|\d{3,}")  # a provider, a tag or a date
_DATE = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{4})$")
_SIZE = re.compile(r"(?<![a-z\d.])\d+(?:\.\d+)?b\b")  # as in llama3:70b
_VERSION = re.compile(r"(\d+)(?:[.-]([1-9]\d?)(?![\db]))?")


def unmeasured(call: Call, why: str) -> Call:
    """The call is kept, with what it cost, but counts as never made."""
    return replace(call, status="agent_error", failure=why, unmeasured=True)


def is_locked_out(call: Call) -> bool:
    """Whether it failed for a reason that other calls are likely to meet, such as a wrong key."""
    said = f"{call.failure}\n{call.raw[-4000:]}\n{call.stderr}"
    return call.status == "agent_error" and bool(_LOCKED_OUT.search(said))


def is_for_good(error: str, settings: tuple[str, ...] = ()) -> bool:
    """Whether an error tells of a spent quota, or of a setting that is rejected."""
    names_setting = any(re.search(rf"\b{re.escape(name)}\b", error) for name in settings)
    return bool(names_setting or _FOR_GOOD.search(error)) and not _THIS_ONCE.search(error)


def refusal(call: Call, parsed: Parsed[Any], settings: tuple[str, ...]) -> str:
    """Why no call will be answered, if this one shows it. `settings` are a request's keys."""
    if parsed.status not in ("agent_error", "refused"):
        return ""
    if (call.failure or "").startswith("HTTP"):
        is_bad_request = str(call.failure).startswith(("HTTP 400", "HTTP 422"))
        is_lasting = is_for_good(call.raw[:4000], settings if is_bad_request else ())
    else:  # earlier lines may quote the code under review
        ends = (text.strip().rpartition("\n")[2][-2000:] for text in (call.raw, call.stderr))
        is_lasting = is_for_good("\n".join([parsed.detail, *ends]))
    return f"refused for good: {parsed.detail}" if is_lasting else ""


def is_router(asked: str | None) -> bool:
    return "auto" in re.findall("[a-z]+", (asked or "").lower())


def is_same_snapshot(one: str, other: str) -> bool:
    """A gateway may pass on a name with or without its date. Two dates are two models."""
    one, other = (name.rpartition("/")[2] for name in (one, other))
    return one in (other, _DATE.sub("", other)) or other == _DATE.sub("", one)


def is_other_model(asked: str, answered: str) -> bool:
    """An alias or a dated name is the same model: `haiku` is `claude-haiku-4-5-20251001`."""
    if len({found[0] for name in (asked, answered) if (found := _SIZE.search(name.lower()))}) > 1:
        return True
    names = [_NO_VERSION.sub("", name.lower()) for name in (asked, answered)]
    wanted, got = (set(re.findall(r"[a-z]+|\d+", name)) for name in names)
    if family := set(filter(_FAMILY.fullmatch, wanted)):
        versions = {found.groups() for name in names if (found := _VERSION.search(name))}
        return bool(family - got or (got & _SMALLER) - wanted) or len(versions) > 1
    # A gateway's own name for a model says nothing, unless the answer has a name like it.
    return bool(wanted & got and wanted - got and got - wanted)
