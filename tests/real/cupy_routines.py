"""cupy_routines.py PART: CuPy's own kernels, on arrays that fill no tile. Sums are of whole numbers, and exact."""

import sys

import cupy
import numpy
from cupyx.scipy import ndimage, sparse, special
from digest import show

random = numpy.random.default_rng(0)


def whole(shape, dtype, least=-4, most=4):
    return cupy.asarray(random.integers(least, most + 1, shape).astype(dtype))


def run(name, routine, *arguments, **options):
    results = routine(*arguments, **options)
    show(name, *(cupy.asnumpy(each) for each in (results if isinstance(results, tuple | list) else [results])))


def each_of(module, names, *arguments, **options):
    for name in names.split():
        run(name, getattr(module, name), *arguments, **options)


def elementwise():
    for dtype in ("float16", "float32", "float64"):
        a, b = whole((67, 131), dtype, 1), whole((131, 67), dtype, 1).T
        each_of(cupy, "sqrt exp log log1p sin tan arctan sinh tanh cbrt rint sign isnan frexp modf reciprocal", a)
        each_of(cupy, "add divide power hypot arctan2 fmod floor_divide maximum copysign logaddexp less", a, b)
    each_of(special, "erf erfc gamma gammaln digamma expit i0 j0 j1 ndtr sinc", a)
    each_of(cupy, "abs exp sqrt conj angle square", a + 1j * b)
    each_of(cupy, "gcd lcm left_shift bitwise_xor remainder", whole(999, "int8", 1), whole(999, "int64", 1))


def reductions():
    for dtype in ("int16", "float32", "float64"):
        a = whole((37, 53, 11), dtype)
        for axis in (None, 0, 2):
            each_of(cupy, "sum max argmin mean any count_nonzero cumsum", a, axis=axis)
    each_of(cupy, "var nanmax nansum ptp median", a, axis=1)
    run("cumprod", cupy.cumprod, whole((9, 700), "int32"), axis=1)
    run("norm", cupy.linalg.norm, a[0], 1)


def indexing():
    for dtype in ("int8", "float64"):
        a, places = whole((67, 131), dtype), whole(500, "int64", 0, 66)
        each_of(cupy, "nonzero argwhere unique sort tril flip diff ascontiguousarray", a.T)
        run("take", cupy.take, a, places, axis=0)
        run("mask", a.__getitem__, a > 0)
        run("where", cupy.where, a > 0, a, 2)
        run("concatenate", cupy.concatenate, [a, a[::2], a[3:]] * 4)
        run("pad", cupy.pad, a, 3, "reflect")
        run("roll", cupy.roll, a, 5, 1)
        run("partition", lambda values: cupy.partition(values, 20)[20], a.ravel())
        run("searchsorted", cupy.searchsorted, cupy.sort(a[0]), a)
        run("histogram", cupy.histogram, a, 7)
        run("integer matmul", cupy.matmul, a.astype("int32"), a.T.astype("int32"))
    run("bincount", cupy.bincount, places)
    run("packbits", cupy.packbits, a > 0)
    run("interp", cupy.interp, a, cupy.arange(-5.0, 6), cupy.arange(11.0) ** 2)
    run("random", cupy.random.RandomState(1).gamma, 2, 1, 999)
    matrix = sparse.csr_matrix(a * (a > 2))
    for name, result in (("multiply", matrix.multiply(matrix)), ("rows", matrix[places]), ("max", matrix.max(1))):
        run(f"sparse {name}", result.toarray)


def images():
    image = whole((67, 131), "float32")
    each_of(ndimage, "uniform_filter median_filter minimum_filter grey_dilation gaussian_filter zoom shift", image, 3)
    each_of(ndimage, "sobel laplace spline_filter", image)
    each_of(ndimage, "binary_erosion binary_fill_holes distance_transform_edt", image > 0)
    run("convolve", ndimage.convolve, image, whole((3, 5), "float32"))
    run("rotate", ndimage.rotate, image, 30)
    run("label", lambda mask: ndimage.label(mask)[0] > 0, image > 1)


globals()[sys.argv[1]]()
