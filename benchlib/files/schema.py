"""Loose YAML and JSON values to typed structs, with errors that name the key and the fix."""

import difflib
import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import inspect as types

from benchlib.errors import InputError, unknown, warn
from benchlib.files import MAX_YAML_BYTES, load_yaml, read_bytes

T = TypeVar("T")
# Numbers that a gate holds results against. Left blank, one would turn its check off unseen.
Count = Annotated[int, msgspec.Meta(ge=0, extra={"gates": True})]
Share = Annotated[float, msgspec.Meta(ge=0, le=1, extra={"gates": True})]

_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "on"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "off"), False)
_type_info: Callable[[Any], types.Type] = cache(types.type_info)


def flag(value: object, where: object) -> bool:
    """A yes or a no, however it is spelt."""
    try:
        return _TRUTH[str(value).strip().lower()]
    except KeyError:
        raise InputError(f"{where}: {value!r} is not a yes or a no; write true or false") from None


def key_name(key: object) -> str:
    return _key_name(str(key))


@lru_cache(4096)  # every entry of a file has the same keys
def _key_name(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def check_version(version: object, where: object) -> None:
    """A version after 1 is refused, not misread. Suites have a reader of their own for 2."""
    if version is not None and str(version).split(".")[0] not in ("0", "1"):
        raise InputError(f"{where}: format version {version} is not known; upgrade benchlib")


@lru_cache(4096)
def _near(name: str, known: tuple[str, ...]) -> list[str]:
    return difflib.get_close_matches(name, known, n=1, cutoff=0.88)


def _tidy_struct(data: dict[Any, Any], kind: types.StructType, where: str, key: str) -> Any:
    fields = {field.encode_name: field for field in kind.fields}
    tidied = {}
    for given, value in data.items():
        name = given if given in fields else key_name(given)
        if name in tidied:
            raise InputError(f"{where}: the key {given!r} is given twice; drop one")
        if name in fields:
            inner, options = f"{key}.{name}".lstrip("."), _options(fields[name].type)
            notes = (x.extra or {} for x in options if isinstance(x, types.Metadata))
            if value in (None, "") and any("gates" in note for note in notes):
                raise InputError(f"{where}: {inner} has no value; give a number or remove the key")
            if value is not None or types.NoneType() in options:
                tidied[name] = _tidy(value, fields[name].type, where, inner)
            continue
        place = f"{where}: {key}" if key else where
        if kind.forbid_unknown_fields:
            raise InputError(f"{place}: {unknown('key', given, fields)}")
        # Other programs' files have keys of their own; only a near miss is worth a word.
        if near := _near(name, tuple(fields)):
            warn(f"{place}: the key {given!r} is ignored; did you mean {near[0]!r}?")
    return tidied


def _options(kind: types.Type) -> tuple[types.Type, ...]:
    return kind.types if isinstance(kind, types.UnionType) else (kind,)


def _tidy(data: Any, kind: types.Type, where: str, key: str) -> Any:
    if isinstance(kind, types.Metadata):
        kind = kind.type
    if isinstance(kind, types.UnionType):
        options = [option for option in kind.types if not isinstance(option, types.NoneType)]
        if data == "" and kind.includes_none:
            return None
        return _tidy(data, options[0], where, key) if len(options) == 1 else data
    if data is None:
        return data
    if isinstance(kind, types.StructType) and isinstance(data, dict):
        return _tidy_struct(data, kind, where, key)
    if isinstance(kind, types.DictType) and isinstance(data, dict):
        return {str(k): _tidy(v, kind.value_type, where, f"{key}.{k}") for k, v in data.items()}
    if isinstance(kind, types.VarTupleType | types.ListType) and not isinstance(data, dict):
        items = data if isinstance(data, list | tuple) else [data]
        return [_tidy(v, kind.item_type, where, f"{key}[{i}]") for i, v in enumerate(items)]
    if isinstance(kind, types.BoolType):
        return flag(data, f"{where}: {key}")
    if isinstance(kind, types.StrType) and isinstance(data, int | float):
        return str(data).lower()
    if isinstance(kind, types.IntType | types.FloatType) and isinstance(data, str):
        return re.sub(r"^\.", "0.", data.strip())
    if isinstance(kind, types.LiteralType) and isinstance(data, str):
        if key_name(data) not in kind.values:
            raise InputError(f"{where}: {key}: {unknown('value', data, map(str, kind.values))}")
        return key_name(data)
    return data


def convert(data: Any, kind: type[T], where: object) -> T:
    """`data` as a `kind`. Letter case in keys, `yes` for true and a lone item for a list pass."""
    if data is None:
        raise InputError(f"{where}: is empty; fill it in or delete it")
    for key in data if isinstance(data, dict) else ():
        if key_name(key) == "schema_version":
            check_version(data[key], where)
    try:
        return msgspec.convert(_tidy(data, _type_info(kind), str(where), ""), kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$")
        place = f"{where}: {key.strip('.`')}" if key else where
        raise InputError(f"{place}: {cause[0].lower()}{cause[1:]}; see docs/reference.md") from None


def load(path: Path, kind: type[T]) -> T:
    """A YAML file as a `kind`."""
    return convert(load_yaml(path), kind, path)


def load_once(load: Callable[[Path], T], path: Path) -> T:
    """`load(path)`, remembered until the file is edited."""
    return cast(T, _remembered(load, path, read_bytes(path, MAX_YAML_BYTES)))


@cache
def _remembered(load: Callable[[Path], Any], path: Path, _content: bytes) -> Any:
    return load(path)
