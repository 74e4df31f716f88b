"""Our own way through numba's compiler and cache, which shortens the wait of a first call.

This and `vectors` lean on numba's internals. tests/test_numba.py checks each use.
"""

import contextlib
import functools
import gc
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba import extending, types
from numba.core import caching, codegen, compiler, registry, serialize
from numba.core.compiler_lock import global_compiler_lock

from rangerlab._compiled.vectors import Vector
from rangerlab._util import notices
from rangerlab._util.files import replacing

_CONFIG: Any = numba.config
# numba's passes for what no kernel has: closures, `with`, array expressions and literal values.
_IDLE = {"WithLifting", "InlineClosureLikes", "NopythonRewrites", "FindLiterallyCalls"}
_IDLE |= {"LiteralUnroll", "LiteralPropagationSubPipelinePass"}
_TYPING = registry.cpu_target.typing_context
_SIGNATURES: dict[Any, Any] = {}

Folder = Callable[[], Path | None]
is_compiled: Callable[[object], bool] = extending.is_jitted
PROCESSOR: str = _CONFIG.CPU_NAME or binding.get_host_cpu_name()
_FEATURES = registry.cpu_target.target_context.codegen().magic_tuple()[-1]
REGISTER_BITS = 512 if "+avx512f" in _FEATURES else 256  # only speed depends on it


def compile_lazily(
    function: Callable[..., Any], folder: Folder, *, inline: bool, allocates: bool
) -> Callable[..., Any]:
    """What `numba.njit` makes, with its machine code kept where `folder` says, if anywhere."""
    options = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    options |= {"forceinline": inline, "_nrt": allocates}
    compiled = _Kernel(function, {}, options, _Compiler)
    compiled.part = _Part(function, {}, options | {"no_cpython_wrapper": True}, _Compiler)
    compiled._cache = _Cache(function, folder)
    return compiled


class _Kernel(registry.CPUDispatcher):
    """A kernel as Python calls it. Other kernels call its `part`."""

    _numba_type_ = property(lambda self: types.Dispatcher(self.part))

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, contextlib.ExitStack() as afterwards:
            afterwards.callback(setattr, _CONFIG, "DISABLE_JIT", _CONFIG.DISABLE_JIT)
            _CONFIG.DISABLE_JIT = False  # Python has no vectors, or integers that wrap
            if gc.isenabled():  # it would take a tenth of the time
                afterwards.callback(gc.enable)
                gc.disable()
            _TYPING.resolve_function_type = _resolve
            afterwards.callback(vars(_TYPING).pop, "resolve_function_type", None)
            return super().compile(signature)


def _resolve(function: Any, args: Any, keywords: Any) -> Any:
    """The signature of a call. numba would try its every template again for each `a & b`."""
    resolve = functools.partial(type(_TYPING).resolve_function_type, _TYPING)
    if keywords or not all(isinstance(arg, types.Number | types.Boolean | Vector) for arg in args):
        return resolve(function, args, keywords)
    if (function, *args) not in _SIGNATURES:
        _SIGNATURES[function, *args] = resolve(function, args, keywords)
    return _SIGNATURES[function, *args]


class _Part(registry.CPUDispatcher):
    """A kernel as LLVM code alone. numba would make machine code of it at every level of calls."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        plain = tuple(map(types.unliteral, args))  # or each constant would get its own copy
        return super().get_call_template(plain, keywords)

    def add_overload(self, result: Any) -> None:
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [result.library])
        self.overloads[result.signature.args] = result._replace(entry_point=result.fndesc)


class _Library(codegen.JITCodeLibrary):
    """A kernel and all its parts, optimised in one go. numba would go over them three times."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def add_linking_library(self, library: Any) -> None:
        super().add_linking_library(library)
        if isinstance(library, _PartLibrary):
            self._linking_libraries += dict.fromkeys(library._linking_libraries)


class _PartLibrary(_Library):
    def finalize(self) -> None:
        """Leave linking to the kernel that Python calls."""
        self._finalized = True


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        notices.notice_of_compiling()
        state = self.state
        state.flags.no_compile = is_part = state.flags.no_cpython_wrapper
        kind = _PartLibrary if is_part else _Library
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in _IDLE]
        return [pipeline]


class _Cache(caching.NullCache):
    """A file for each signature of a kernel. numba's own have long paths and no checksum."""

    def __init__(self, function: Callable[..., Any], folder: Folder) -> None:
        self._name = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        self._folder = folder

    def _path(self, signature: Any, generator: Any) -> Path | None:
        machine = generator.magic_tuple(), numba.__version__, sys.version
        key = repr((self._name, signature, machine)).encode()
        folder = self._folder()
        return folder and folder / f"{hashlib.sha256(key).hexdigest()[:16]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        if path is None:
            return None
        with contextlib.suppress(OSError):
            checksum, _, content = path.read_bytes().partition(b" ")
            if checksum == hashlib.sha256(content).hexdigest().encode():
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        if path is None or result.library.has_dynamic_globals:  # addresses hold in one process
            return
        content = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError, ValueError), replacing(path) as file:
            file.write(hashlib.sha256(content).hexdigest().encode() + b" " + content)
