"""Digests of code and strategies that are the same in every process, to name checkpoints."""

import dataclasses
import functools
import hashlib
import inspect
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path

import joblib

from rangerlab.compiled.jit import PACKAGE
from rangerlab.deck import Cards

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


@functools.cache
def package_digest() -> str:
    """A digest of all of rangerlab's source."""
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


def fingerprint(value: object) -> str:
    """A digest of a value. For the user's own code it covers the code and all that the code reads.

    Installed libraries count by name and version.
    """
    return hashlib.sha256("\0".join(_describe(value, ())).encode()).hexdigest()


def _library(module: str | None) -> str | None:
    """The name and version of an installed module, or None for the user's own."""
    top = (module or "builtins").partition(".")[0]
    loaded = sys.modules.get(top)
    file = getattr(loaded, "__file__", None) or ""
    installed = top == "rangerlab" or top in sys.stdlib_module_names or file.startswith(_LIBRARIES)
    return (
        f"{top} {getattr(loaded, '__version__', '')}" if installed and top != "__main__" else None
    )


def _names(code: types.CodeType) -> set[str]:
    inner = (_names(item) for item in code.co_consts if isinstance(item, types.CodeType))
    return set(code.co_names).union(*inner)


def _describe(value: object, path: tuple[int, ...]) -> Iterator[str]:
    if id(value) in path:
        yield "itself"
        return
    parts = _parts(value)
    if isinstance(parts, str):
        yield parts
        return
    yield f"{type(value).__name__} of {len(parts)}"
    for part in parts:
        yield from _describe(part, (*path, id(value)))


def _parts(value: object) -> str | list[object]:  # noqa: C901, PLR0911  (one case for each kind)
    """What a value is made of, or a text that stands for it."""
    if value is None or isinstance(value, str | bytes | int | float | Cards | Path):
        return repr(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return " ".join(sorted(map(fingerprint, value)))
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, types.ModuleType):
        return _library(value.__name__) or _members(value)
    if isinstance(value, type):
        library = _library(value.__module__)
        return [library, value.__qualname__] if library else [*value.__bases__, *_members(value)]
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    if hasattr(value, "__wrapped__"):  # a cached or compiled function
        return [value.__wrapped__]
    if dataclasses.is_dataclass(value):
        return [type(value), *(getattr(value, field.name) for field in dataclasses.fields(value))]
    if not _library(type(value).__module__) and hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    return str(joblib.hash(value))


def _members(owner: object) -> list[object]:
    """The names and values that a user's module or class defines."""
    return [
        (name, member)
        for name, member in sorted(vars(owner).items())
        if not inspect.isdatadescriptor(member) or isinstance(member, property)
        if name == "__call__" or not name.startswith(("__", "_abc_"))
    ]


def _function_parts(function: types.FunctionType) -> list[object]:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    if library := _library(function.__globals__.get("__name__", "__main__")):
        return [library, function.__qualname__, closure]
    known = function.__globals__
    read = [known[name] for name in sorted(_names(function.__code__)) if name in known]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, closure, read]
