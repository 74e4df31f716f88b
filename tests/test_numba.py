"""What rangerlab/_compiled/ assumes of numba and llvmlite.

If one of these fails after an upgrade, numba has changed an internal. Mend that module, and then
raise the bounds in pyproject.toml and environment.yml.
"""

import ast
import gc
import importlib.metadata
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import typed_passes, untyped_passes

import rangerlab
from rangerlab._compiled import compiler, vectors
from rangerlab._compiled.vectors import bit_length, fill, load, popcount, store, trailing_zeros
from rangerlab._util import notices

PACKAGE = Path(rangerlab.__file__).parent
CHANGED = f"numba {numba.__version__} has changed something that _compiled/ leans on"


def compiled(function, cache=None, allocates=False):
    return compiler.compile_lazily(function, lambda: cache, inline=False, allocates=allocates)


def imported_libraries(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_two_modules_import_numba_and_llvmlite():
    users = [p for p in PACKAGE.rglob("*.py") if {"numba", "llvmlite"} & set(imported_libraries(p))]
    assert sorted(users) == [Path(compiler.__file__), Path(vectors.__file__)]


@pytest.mark.parametrize("library", ["numba", "llvmlite"])
def test_both_are_declared_with_an_upper_bound(library):
    (needed,) = [r for r in importlib.metadata.requires("rangerlab") if r.startswith(library)]
    assert "<" in needed


@pytest.mark.parametrize(
    "name",
    [
        "numba:config.DISABLE_JIT",
        "numba:config.CPU_NAME",
        "numba.core.cgutils:false_bit",
        "numba.core.cgutils:get_or_insert_function",
        "numba.core.compiler:CompileResult._rebuild",
        "numba.core.compiler:CompileResult._reduce",
        "numba.core.codegen:CPUCodegen._module_pass_manager",
        "numba.core.codegen:JITCodeLibrary._optimize_functions",
        "numba.core.codegen:JITCodeLibrary._optimize_final_module",
        "numba.core.compiler:Flags.no_compile",
        "numba.core.dispatcher:Dispatcher._numba_type_",
        "numba.core.base:BaseContext.get_dummy_value",
        "numba.core.base:BaseContext.make_array",
        "numba.core.cpu:CPUTargetOptions._nrt",
        "numba.core.cpu:CPUTargetOptions.forceinline",
        "numba.core.cpu:CPUTargetOptions.no_cfunc_wrapper",
    ],
)
def test_an_internal_name_is_still_there(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        pytest.fail(f"{CHANGED}: {error}")


def test_the_passes_that_we_leave_out_are_still_numbas():
    assert {*vars(untyped_passes), *vars(typed_passes)} >= compiler._IDLE, CHANGED


def successor(x):
    return x + 1


def compilations(folder, *arguments):
    """How many signatures a new kernel has to compile, rather than load."""
    kernel = compiled(successor, folder)
    assert [kernel(x) for x in arguments] == [x + 1 for x in arguments]
    return len(kernel.stats.cache_misses)


def test_each_signature_is_compiled_once(tmp_path):
    counts = [compilations(tmp_path, *arguments) for arguments in ([1], [1.5, 1], [1, 1.5])]
    assert counts == [1, 1, 0], CHANGED


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes(100) + content[600:],
    ],
)
def test_a_damaged_kernel_is_compiled_again_and_mended(tmp_path, damage):
    compilations(tmp_path, 1)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [compilations(tmp_path, 1), compilations(tmp_path, 1)] == [1, 0]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    assert compilations(tmp_path / "removed", 1) == 1


def test_disabling_the_jit_changes_no_result_and_cached_paths_are_short(tmp_path):
    code = """if True:
        import numba, rangerlab as rl
        print(rl.simulate(rl.Greedy(), 500).wins, type(numba.njit(lambda: 0)).__name__)
    """
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=settings, text=True)
    assert printed == f"{rangerlab.simulate(rangerlab.Greedy(), 500).wins} function\n"
    assert max(len(str(path.relative_to(tmp_path))) for path in tmp_path.rglob("*.nbc")) <= 64


def test_a_kernel_counts_no_references_unless_it_allocates():
    def first(array):
        return array[:1]

    counting = compiled(lambda array: first_of(array)[0], allocates=True)
    first_of = compiled(first, allocates=True)
    assert counting(np.ones(2)) == 1
    assert "NRT_" in next(iter(counting.inspect_llvm().values()))
    plain = compiled(lambda array: array[:1][0])
    assert plain(np.ones(2)) == 1
    assert "NRT_" not in next(iter(plain.inspect_llvm().values())), f"{CHANGED}: _nrt is ignored"


def test_compiling_is_announced_once(monkeypatch, capsys):
    monkeypatch.delenv("RANGERLAB_QUIET")
    monkeypatch.setattr(notices, "_told", [])
    assert (compiled(lambda: 0)(), compiled(lambda: 1)()) == (0, 1)
    assert capsys.readouterr().err.count("compiling") == 1, CHANGED


def test_each_cell_that_waits_is_told_and_not_as_an_error(monkeypatch, capsys):
    monkeypatch.delenv("RANGERLAB_QUIET")
    for cell in "first", "second":
        monkeypatch.setattr("sys.stdout.parent_header", {"msg_id": cell}, raising=False)
        notices.notice_of_compiling()
        notices.notice_of_compiling()
        out, err = capsys.readouterr()
        assert (out.count("compiling"), err) == (1, "")


def test_only_the_kernel_that_python_calls_becomes_machine_code(tmp_path):
    inner = compiled(successor, tmp_path)
    outer = compiled(lambda x: inner(x) + inner(10) + inner(20), tmp_path)
    assert outer(1) == 34
    assert len(inner.part.signatures) == 1, f"{CHANGED}: each constant got its own copy"
    assert (inner.signatures, len(list(tmp_path.iterdir()))) == ([], 1), CHANGED
    assert inner(1) == 2
    assert numba.njit(lambda x: inner(x) * 2)(1) == 4


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_a_failed_compilation_leaves_the_garbage_collector_and_numba_as_they_were(switch):
    switch()
    with pytest.raises(numba.TypingError):
        compiled(lambda: object())()
    was_enabled = gc.isenabled()
    gc.enable()
    assert was_enabled == (switch is gc.enable)
    assert "resolve_function_type" not in vars(compiler._TYPING)  # a user's numba is untouched


def test_bits_are_counted_as_python_counts_them():
    count = compiled(lambda word: (popcount(word), bit_length(word), trailing_zeros(word)))
    for word, zeros in (0, 64), (1, 0), (0b101000, 3), (2**62, 62):
        assert count(word) == (word.bit_count(), word.bit_length(), zeros), CHANGED


def test_lanes_split_into_their_low_and_high_halves():
    def split(words, out):
        low, high = vectors.halves(load(words, 0, 4))
        store(out, 0, low)
        store(out, 4, high)

    words = np.random.default_rng(0).integers(2**64, size=4, dtype=np.uint64)
    out = np.empty((2, 4), np.uint32)
    compiled(split)(words, out)
    assert out.tolist() == [(words % 2**32).tolist(), (words >> 32).tolist()], CHANGED


def test_vectors_compute_as_numpy_does():
    def work(a, b, out):
        x = load(a, 0, 8)
        y = load(b, 0, 8)
        store(out, 0, ((x + y) * 3 - 1) ^ (x << 2) | (y >> 1) & x)
        store(out, 8, vectors.where(x > y, vectors.popcount(x), vectors.larger(x, y)))
        store(out, 16, vectors.reverse_bits(x) ^ vectors.smaller(x, y))
        store(out, 24, fill(np.uint16(vectors.total(x) + vectors.lane(y, 2)), 8))
        vectors.prefetch(a, 0)
        wide = vectors.total(vectors.convert(x, np.uint64))
        return wide, vectors.set_lanes(x & 1), vectors.set_lanes(x ^ x)

    x, y = np.random.default_rng(0).integers(2**16, size=(2, 8), dtype=np.uint16)
    out = np.empty((4, 8), np.uint16)
    numbers = compiled(work)(x, y, out)
    backwards = np.array([int(f"{lane:016b}"[::-1], 2) for lane in x])
    expected = [
        ((x + y) * 3 - 1) ^ (x << 2) | (y >> 1) & x,
        np.where(x > y, np.bitwise_count(x), np.maximum(x, y)),
        backwards ^ np.minimum(x, y),
        [(int(x.sum()) + int(y[2])) % 2**16] * 8,
    ]
    assert out.tolist() == np.array(expected).tolist(), CHANGED
    odd = sum(1 << i for i, lane in enumerate(x) if lane % 2)
    assert numbers == (x.sum(), odd, 0), CHANGED


def test_signed_lanes_compare_and_convert_with_their_sign():
    def work(a, b, flags, floats):
        x = load(a, 0, 16)
        y = load(b, 0, 16)
        store(flags, 0, x > y)
        store(floats, 0, vectors.convert(vectors.larger(x, y), np.float32))
        store(floats, 16, vectors.larger(vectors.convert(x, np.float32), 0))

    x, y = np.random.default_rng(0).integers(-(2**15), 2**15, size=(2, 16), dtype=np.int16)
    flags = np.empty(16, np.int16)
    floats = np.empty((2, 16), np.float32)
    compiled(work)(x, y, flags, floats)
    assert np.array_equal(flags, np.where(x > y, -1, 0)), CHANGED
    assert np.array_equal(floats, [np.maximum(x, y), np.maximum(x, 0)]), CHANGED
