"""The Python package, as a user calls it. What is right comes from NumPy."""

import html
import linecache
import os

import numpy
import pytest
import stridescope
import triton
import triton.language as tl
from numba import cuda, float32

ENGINE = os.environ.get("STRIDESCOPE_TEST_ENGINE", "cpu")

FLAT = """
extern "C" __global__ void twice(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}"""

STRIDED = """
// __global__ void old(float* a) {}
__global__ void __launch_bounds__(64) twice(float* a, int rows, int cols, long row_step, long col_step) {
  int x = threadIdx.x, y = blockIdx.x;
  if (x < cols && y < rows) a[y * row_step + x * col_step] *= 2;
}"""


def check(*args, **keywords):
    return stridescope.check(*args, engine=ENGINE, **keywords)


def numbers(*shape, dtype="float32"):
    return numpy.random.default_rng(7).standard_normal(shape).astype(dtype)


def first_error(run):
    assert run.verdict == "faulty", str(run)
    return run.findings[0]


def blamed_text(run):
    finding = first_error(run)
    assert os.path.samefile(finding["file"], __file__)
    return linecache.getline(__file__, finding["line"]).strip()


def test_a_kernel_that_assumes_a_contiguous_array_is_caught():
    a = numbers(6, 20)
    out = numpy.zeros((6, 10), "float32")
    run = check(FLAT, 1, 64, a[:, ::2], out, numpy.int32(60))
    finding = first_error(run)
    assert (finding["code"], finding["buffer"], finding["line"]) == ("view-overrun", "a", 4)
    with pytest.raises(AssertionError, match=r"kernel\.cu:4: error"):
        run.assert_clean()
    check(FLAT, 1, 64, a[:, ::2].copy(), out, 60).assert_clean()
    assert (out == 2 * a[:, ::2]).all()


@pytest.mark.parametrize(
    "cut",
    [
        lambda a: a[2:, ::2],
        lambda a: a.T,
        lambda a: a[::-1, 15:2:-3],
        lambda a: a[3:4],
        lambda a: a.reshape(12, 10)[1:5, 2:],
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_slices_transposes_and_negative_strides_keep_their_meaning(cut, order):
    whole = numpy.array(numbers(6, 20), order=order)
    expected = whole.copy(order=order)
    cut(expected)[...] *= 2
    part = cut(whole)
    check(STRIDED, len(part), 64, part, *part.shape, *(step // 4 for step in part.strides)).assert_clean()
    assert (whole == expected).all()


def test_every_other_byte_is_no_pixel():
    code = "__global__ void clear(unsigned char* a) { a[threadIdx.x] = 0; }"
    assert first_error(check(code, 1, 8, numpy.ones(16, "uint8")[::2]))["code"] == "view-overrun"


def test_arguments_that_share_memory_share_a_buffer():
    a = numbers(65)
    assert first_error(check(FLAT, 1, 64, a[:-1], a[1:], 64))["code"] == "race"


def test_dlpack_structs_and_unusual_numbers_arrive():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    out = numpy.zeros(4)
    code = """struct Pair { double a; float b; };
    __global__ void other() {}
    template <class T> __global__ void put(T* out, Pair p, unsigned long big, bool flag) {
      out[0] = p.a, out[1] = p.b, out[2] = big, out[3] = flag;
    }"""
    check(code, 1, 1, Foreign(out), (1e-300, -numpy.inf), 2**63, True, name="put<double>").assert_clean()
    assert list(out) == [1e-300, -numpy.inf, 2.0**63, 1]


def test_wrong_arguments_are_clear_exceptions(monkeypatch):
    a = numbers(8)
    for error, says, arguments in [
        (ValueError, r"^twice\(.*takes 3 arguments", (FLAT, 1, 8, a, a)),
        (ValueError, r"^argument 3 of twice: `int n` cannot hold 1\.5", (FLAT, 1, 8, a, a, 1.5)),
        (TypeError, "argument 1 is a list", (FLAT, 1, 8, [1.0], a, 1)),
        (TypeError, "the grid must be a whole number", (FLAT, 1.5, 8, a, a, 8)),
        (TypeError, "the kernel must be", (print, 1, 8)),
        (ValueError, "pick one with name=", (FLAT + "__global__ void b() {}", 1, 8)),
        (ValueError, "read-only", (FLAT, 1, 8, a, numpy.frombuffer(bytes(32), "float32"), 8)),
    ]:
        with pytest.raises(error, match=says):
            check(*arguments)
    assert check("__global__ void k() { oops }", 1, 1).findings[0]["code"] == "compile-error"
    monkeypatch.setenv("STRIDESCOPE", "/no/such")
    with pytest.raises(stridescope.ExecutableNotFoundError, match="/no/such"):
        check(FLAT, 1, 8, a, a, 8)


def test_a_notebook_shows_the_page_in_a_frame():
    run = check(FLAT, 1, 64, numbers(8), numbers(8), 9)
    frame = run._repr_html_()
    assert html.unescape(frame.split('"')[1]).startswith("<!DOCTYPE html>")
    assert frame.count("<") == 2


@cuda.jit(device=True)
def squared(x):
    return x * x


@cuda.jit
def unguarded(a, out):
    i = cuda.grid(1)
    out[i] = squared(a[i])


@cuda.jit
def guarded(a, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = squared(a[i])


@cuda.jit
def turn(a, out, waits):
    tile = cuda.shared.array((8, 8), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = a[y, x]
    if waits:
        cuda.syncthreads()
    out[y, x] = tile[x, y]


def test_numba_kernels_are_caught_on_their_own_lines():
    a, out = numbers(200), numpy.zeros(100, "float32")
    assert blamed_text(check(unguarded, 2, 64, a[::2], out)) == "out[i] = squared(a[i])"
    check(guarded, 2, 64, a[::-2], out).assert_clean()
    assert (out == a[::-2] ** 2).all()

    a, out = numbers(8, 8), numpy.zeros((8, 8), "float32")
    finding = first_error(check(turn, 1, (8, 8), a, out, False))
    assert (finding["cause"], finding["buffer"]) == ("missing-barrier", "tile")
    assert "cuda.syncthreads()" in finding["hint"]
    check(turn, 1, (8, 8), a.T, out, True).assert_clean()
    assert (out == a).all()


def test_a_notebooks_cell_is_quoted():
    text = "@cuda.jit\ndef past(a):\n    a[cuda.grid(1)] = 1\n"
    name = "/no/such/ipykernel_1/123.py"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    scope = {"cuda": cuda, "__name__": "__main__"}
    exec(compile(text, name, "exec"), scope)
    assert "3 |     a[cuda.grid(1)] = 1" in str(check(scope["past"], 1, 16, numbers(8)))


@triton.jit
def add(x, y, out, n, SLACK: tl.constexpr, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(x + places, mask=places < n) + tl.load(y + places, mask=places < n)
    tl.store(out + places, total, mask=places < n + SLACK)


@triton.jit
def softmax(out, a, step, rows, columns, BLOCK: tl.constexpr):
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        places = tl.arange(0, BLOCK)
        values = tl.load(a + row * step + places, mask=places < columns, other=-float("inf"))
        powers = tl.exp(values - tl.max(values, axis=0))
        tl.store(out + row * columns + places, powers / tl.sum(powers, axis=0), mask=places < columns)


@triton.autotune([triton.Config({"TILE": 32}, num_warps=2, num_stages=3)], key=["m"])
@triton.jit
def product(a, b, c, m, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        inner = start + tl.arange(0, TILE)
        left = tl.load(a + rows * k + inner[None, :], mask=(rows < m) & (inner[None, :] < k), other=0.0)
        right = tl.load(
            b + inner[:, None] * n + columns, mask=(inner[:, None] < k) & (columns < n), other=0.0
        )
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


def test_a_triton_kernel_with_a_wrong_mask_is_caught_on_its_line():
    x, y, out = numbers(300), numbers(2, 300)[1], numpy.zeros(300, "float32")
    assert blamed_text(check(add, 3, None, x, y, out, 300, SLACK=1, BLOCK=128)).startswith("tl.store")
    check(
        add, lambda meta: (triton.cdiv(300, meta["BLOCK"]),), None, x, y, out, 300, SLACK=0, BLOCK=64
    ).assert_clean()
    assert (out == x + y).all()


def test_tritons_softmax_and_product_give_numpys_results():
    a, out = numbers(9, 250)[:, :200], numpy.zeros((9, 200), "float32")
    check(softmax, 4, None, out, a, 250, 9, 200, BLOCK=256, num_warps=4).assert_clean()
    numpy.testing.assert_allclose(out, numpy.exp(a) / numpy.exp(a).sum(1, keepdims=True), rtol=1e-4)

    a, b, c = (
        numbers(50, 80, dtype="float16"),
        numbers(80, 48, dtype="float16"),
        numpy.zeros((50, 48), "float32"),
    )
    check(product, (2, 2), None, a, b, c, 50, 48, 80).assert_clean()
    numpy.testing.assert_allclose(c, a.astype(float) @ b.astype(float), atol=1e-3)
