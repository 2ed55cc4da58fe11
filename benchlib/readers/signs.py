"""Signs that a review failed or did not finish: in the words or the keys beside its answer.

The phrases and keys themselves are in `data/phrases.yaml` and `data/keys.yaml`.
"""

import re

from benchlib.model import Status
from benchlib.readers.fields import Fields, first, fold, text, words
from benchlib.readers.prose import stated_finding
from benchlib.taxonomy import any_of, spellings

Failure = tuple[Status, str]  # the status, and the detail that explains it

_SIGN = re.compile("|".join(spellings("signs") + spellings("unfinished")))
_UNFINISHED = re.compile("|".join(spellings("unfinished")))
_NOT_EMPTY = re.compile("|".join(spellings("unfinished") + spellings("not_empty")))
_COUNT = re.compile("|".join(spellings("counts")))
_WORK = re.compile(f"^(?:{'|'.join(spellings('work_words'))})(?=.)")
_MAX_DEPTH = 2
_LEAD = r"^[^\w\n]{0,8}+(?:\[[^]\n]{0,40}\] ?|\d[\d:.TZ -]{8,30}\]? ?)?"
_TOOL_ERROR = re.compile(_LEAD + any_of("tool_error"), re.I | re.M)
_CAUSE = any_of("error_cause") + r"(?: ?[^\w\s]|$| for | provided| please| try)"
_ERROR = re.compile(f"{_LEAD}(?:{any_of('error')}|{_CAUSE})", re.I | re.M)
_I = r"\b(?:I|we)(?:['\u2019]m| am| are| was| were)?(?: \w+ly)? ?"
_NOT = r"(?:can ?not|can['\u2019]t|won['\u2019]t|will not|unable to|not (?:able|going|allowed) to)"
_CANNOT_DO = f"{_I}{_NOT} (?:be (?:able to )?)?{any_of('refused_task')}"
_REFUSAL = re.compile(f"{_CANNOT_DO}|{any_of('refusal')}", re.I | re.M)
_COULD_NOT = rf"(?:{_NOT}|could ?n[o'\u2019]t|failed to|(?:did|do) ?n[o'\u2019]t have)"
_UNREAD = re.compile(f"{_COULD_NOT} {any_of('unread_code')}|(?P<none>{any_of('no_code')})", re.I)
# What stands before "could not" when it is the reviewer who could not, and not an attacker.
_REVIEWER = re.compile(
    rf"(?:\A\W*|[:;,(\u2013\u2014-]\W*|\b{any_of('reviewer')} ?|\b(?:I|we)\b.*\b(?:but|and|so) )"
    rf"(?:{any_of('filler')} )*\Z",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|where)\b[^,;:]*\Z", re.I)


def admitted(wrapper: Fields) -> Failure | None:
    """What the keys beside a list say went wrong."""
    state = re.sub(r"[ _-]", "", words(wrapper, ("status", "state")).lower())
    if wrapper.get("refusal") or wrapper.get("refused") or state in ("refused", "declined"):
        return "refused", words(wrapper, ("refusal", "reason", "message")) or "the agent refused"
    error = first(wrapper, ("error", "errors", "errormessage"))
    if error and text(error).lower() not in ("none", "null", "n/a", "false"):
        return "agent_error", text(error)
    for admission in spellings("admissions"):
        if (
            state in admission["states"]
            or any(wrapper.get(key) is True for key in admission["if_true"])
            or any(wrapper.get(key) is False for key in admission["if_false"])
        ):
            return admission["status"], admission["detail"]
    return None


def against_clean(wrapper: Fields, depth: int = 0) -> Failure | None:
    """Why an empty list is no clean result, by the keys beside it and in the objects next to it."""
    for key, value in wrapper.items():
        short, said = _WORK.sub("", key), _said(value)
        flag = {"true": True, "false": False}.get(said, value)  # also if it is written as text
        if value != [] and (failure := admitted({key: flag}) or admitted({short: flag})):
            return failure
        if _SIGN.fullmatch(f"{key}={said}") or _SIGN.fullmatch(f"{short}={said}"):
            return "agent_error", f"nothing is listed, and {key} is {text(value)}"
        inner = isinstance(value, dict) and depth < _MAX_DEPTH
        if inner and (failure := against_clean(fold(value), depth + 1)):
            return failure
    if depth == 0 and (why := unfinished(wrapper, 0)):
        return "wrong_shape", why
    return None


def unfinished(wrapper: Fields, listed: int, depth: int = 0) -> str:
    """Why a list of this length is not all, by the keys beside it and in a summary."""
    pattern = _UNFINISHED if listed else _NOT_EMPTY
    read, given = (first(wrapper, spellings(name)) for name in ("files_read", "files_given"))
    if isinstance(read, int) and isinstance(given, int) and read < given:
        return f"it read {read} of {given} files"
    for key, value in wrapper.items():
        if isinstance(value, dict):
            is_summary = key in spellings("summaries") and depth < _MAX_DEPTH
            if is_summary and (why := unfinished(fold(value), listed, depth + 1)):
                return why
            continue
        said = _said(value[:1] if isinstance(value, list) else value)
        if _COUNT.fullmatch(key) and re.fullmatch(r"\d+(\.0)?", said) and float(said) > listed:
            return f"it lists {listed} items, and {key} is {said}"
        if listed and "fail" in said:  # many tools fail a build because they found something
            continue
        if any(pattern.fullmatch(f"{name}={said}") for name in (key, _WORK.sub("", key))):
            return f"{key} is {text(value)[:200]}"
    return ""


def _said(value: object) -> str:
    return re.sub(r"[\s_]+|(?<=\w)-", "_", text(value)[:80].lower())


def in_words(prose: str) -> Failure | None:
    """The error, refusal or excuse in a text that gives no items."""
    message = error(prose)
    return ("agent_error", message) if message else excuse(prose)


def against_empty(prose: str) -> Failure | None:
    """Why the words beside an empty list make it no clean result."""
    if failure := excuse(prose):
        return failure
    stated = stated_finding(_ends(prose))
    return ("wrong_shape", f"nothing is listed, but the text says: {stated}") if stated else None


def error(prose: str) -> str:
    """The line that reads as an error message, if any."""
    return tool_error(prose) or _line(_ERROR.search(_ends(prose)))


def tool_error(prose: str) -> str:
    """The line in which the agent's own tooling reports a failure, if any."""
    return _line(_TOOL_ERROR.search(_ends(prose)))


def excuse(prose: str) -> Failure | None:
    """Why no review took place, if the text says that none did."""
    if not (prose := _ends(prose)).strip():
        return None
    if found := _REFUSAL.search(prose):
        return "refused", _line(found)
    for found in _UNREAD.finditer(prose):
        before = last_sentence(prose[max(0, found.start() - 200) : found.start()])
        if found["none"] and not _CONDITION.search(before):  # not "400 when no file was given"
            return "agent_error", _line(found)
        if not found["none"] and _REVIEWER.search(before):
            return "agent_error", _line(found)
    return None


def last_sentence(prose: str) -> str:
    return re.split(r"\n|(?<!e\.g)[.!?] ", prose)[-1]


def _ends(prose: str) -> str:
    # Errors and refusals come first or last, and these patterns are slow on megabytes.
    return prose if len(prose) <= 20_000 else f"{prose[:10_000]}\n{prose[-10_000:]}"


def _line(found: re.Match[str] | None) -> str:
    return found.string[found.start() :].partition("\n")[0] if found else ""
