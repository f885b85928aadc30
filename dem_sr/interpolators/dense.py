"""Small dense systems inside compiled code, where a call to LAPACK costs more than the solve."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from dem_sr.compiler import FAST, compiled

_LANES = 4


@compiled(inline="always")
def padded(size: int) -> int:
    """A row length that whole vectors fill."""
    return (size + _LANES - 1) // _LANES * _LANES


@intrinsic
def _subtract(_: Any, flat: Any, target: Any, source: Any, factor: Any) -> Any:
    """`flat[target:] -= factor * flat[source:]` on one vector. LLVM's own loops need long rows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), _LANES)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        places = [builder.bitcast(builder.gep(data, [i]), vector.as_pointer()) for i in args[1:3]]
        old, other = (builder.load(place, align=8, typ=vector) for place in places)
        factors = vector(ir.Undefined)
        for lane in range(_LANES):
            factors = builder.insert_element(factors, args[3], ir.IntType(32)(lane))
        product = builder.fmul(factors, other, flags=["contract"])
        builder.store(builder.fsub(old, product, flags=["contract"]), places[0], align=8)

    return types.void(flat, target, source, factor), emit


@compiled(fastmath=FAST)
def solve(rows: np.ndarray, size: int, sides: int) -> None:
    """Gaussian elimination in place, with pivoting.

    `rows` is the (size, size) matrix with `sides` right sides after it, which become the
    solutions. Its row length must be `padded`, and the padding finite.
    """
    flat, end = rows.reshape(-1), rows.shape[1]
    for k in range(size):
        best, largest = k, abs(rows[k, k])
        for i in range(np.uint64(k + 1), np.uint64(size)):
            if abs(rows[i, k]) > largest:
                best, largest = np.int64(i), abs(rows[i, k])  # type: ignore[assignment]
        inverse = 1 / rows[best, k]
        rows[best, k] = rows[k, k]
        for j in range(np.uint64(k + 1), np.uint64(end)):
            swapped = rows[np.uint64(best), j]
            rows[np.uint64(best), j] = rows[k, j]
            rows[k, j] = swapped * inverse
        start = (k + 1) // _LANES * _LANES  # what this overwrites left of the pivot is never read
        for i in range(k + 1, size):
            factor = flat[np.uint64(i * end + k)]
            for j in range(start, end, _LANES):
                _subtract(flat, i * end + j, k * end + j, factor)  # type: ignore[call-arg]
    if sides == 1:
        for i in range(size - 2, -1, -1):
            known = 0.0
            for j in range(np.uint64(i + 1), np.uint64(size)):
                known += rows[np.uint64(i), j] * rows[j, np.uint64(size)]
            rows[i, size] -= known
        return
    for k in range(size - 1, 0, -1):
        for i in range(k):
            factor = rows[i, k]
            for j in range(np.uint64(size), np.uint64(size + sides)):
                rows[i, j] -= factor * rows[k, j]
