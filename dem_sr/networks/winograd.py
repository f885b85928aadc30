"""3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), for processors (Lavin and Gray 2016).

It needs a quarter of the multiplications of the direct sum, forwards and backwards. Numba moves
tiles into and out of the transformed space, and BLAS multiplies them there.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dem_sr.compiler import compiled

LANES = 8
"""Channels are transformed this many at a time, so their count must be a multiple of it."""

TILE_SUM = 7
"""The transformed entry that stands for the same value in every cell of a tile's result."""

_STEP, _SIDE = 4, 6
_PLAIN, RELU, HARDSWISH = range(3)
_TILES_IN_CACHE = 224
_DATA = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_RESULT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_KERNEL_2D = np.kron(_KERNEL, _KERNEL).astype(np.float32)


def _sandwich(matrix: np.ndarray, add: bool) -> Any:
    """An inlined `target = matrix @ source @ matrix.T` on LANES channels of one tile.

    Each side is (flat array, start, row stride, column stride). It is written with vector
    instructions because LLVM will not vectorise a loop that has 72 pointers.
    """
    vector = ir.VectorType(ir.FloatType(), LANES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def pointers(side: int, size: int) -> list[list[Any]]:
            array, start, down, right = cgutils.unpack_tuple(builder, args[side])
            data = context.make_array(signature.args[side][0])(context, builder, array).data

            def at(row: int, col: int) -> Any:
                offset = builder.add(builder.mul(down, down.type(row)), start)
                offset = builder.add(builder.mul(right, right.type(col)), offset)
                return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())

            return [[at(row, col) for col in range(size)] for row in range(size)]

        def mix(weights: np.ndarray, values: Any) -> Any:
            total = vector([-0.0] * LANES)
            for weight, value in zip(weights, values, strict=True):
                if weight:
                    term = builder.fmul(value, vector([float(weight)] * LANES), flags=["fast"])
                    total = builder.fadd(total, term, flags=["fast"])
            return total

        half = []
        for row in pointers(0, matrix.shape[1]):
            values = [builder.load(pointer, align=4, typ=vector) for pointer in row]
            half.append([mix(weights, values) for weights in matrix])
        targets = zip(*pointers(1, len(matrix)), strict=True)
        for mixed, column in zip(zip(*half, strict=True), targets, strict=True):
            for weights, pointer in zip(matrix, column, strict=True):
                value = mix(weights, mixed)
                if add:
                    value = builder.fadd(value, builder.load(pointer, align=4, typ=vector))
                builder.store(value, pointer, align=4)

    return intrinsic(lambda _, source, target: (types.void(source, target), emit))


_data_in = _sandwich(_DATA, add=False)
_data_back = _sandwich(_DATA.T, add=True)
_result_out = _sandwich(_RESULT, add=False)
_result_back = _sandwich(_RESULT.T, add=False)


# Loops over single cells, as Numba's slice assignment is several times slower.
@compiled
def _copy(source: np.ndarray, target: np.ndarray, activation: int) -> None:
    zero, half, one, sixth = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1 / 6)
    if activation == RELU:
        for i in range(len(source)):
            target[i] = zero if source[i] < zero else source[i]
    elif activation == HARDSWISH:
        for i in range(len(source)):
            gate = source[i] * sixth + half
            target[i] = source[i] * (zero if gate < zero else one if gate > one else gate)
    else:
        for i in range(len(source)):
            target[i] = source[i]


@compiled
def _add(first: np.ndarray, second: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] = first[i] + second[i]


@compiled
def _to_tiles(image: np.ndarray, tiles: np.ndarray, rim: int, top: int, activation: int) -> None:
    """(n, rows, cols * channels), from row `top` on, to (n, down, across, 36, channels)."""
    count, down, across, _, channels = tiles.shape
    rows, length = image.shape[1:]
    pitch = (across * _STEP + 2) * channels
    strip, flat, start = np.zeros(_SIDE * pitch, np.float32), tiles.reshape(-1), 0
    for n in range(count):
        for tile_row in range(down):
            for line in range(_STEP + 2 * rim):
                row, left = top + tile_row * _STEP + line - rim, line * pitch + rim * channels
                if 0 <= row < rows:
                    _copy(image[n, row], strip[left : left + length], activation)
                else:
                    strip[left : left + length] = 0
            for tile_col in range(across):
                for lane in range(0, channels, LANES):
                    window = (strip, tile_col * _STEP * channels + lane, pitch, channels)
                    tile = (flat, start + lane, _SIDE * channels, channels)
                    if rim:
                        _data_in(window, tile)
                    else:
                        _result_back(window, tile)
                start += _SIDE * _SIDE * channels


@compiled
def _from_tiles(tiles: np.ndarray, image: np.ndarray, rim: int, base: np.ndarray) -> None:
    """(36, n, down, across, channels) to (n, rows, cols * channels), plus `base` if not empty."""
    _, count, down, across, channels = tiles.shape
    rows, length = image.shape[1:]
    pitch, plane = (across * _STEP + 2) * channels, tiles[0].size
    strip, flat, start = np.empty(_SIDE * pitch, np.float32), tiles.reshape(-1), 0
    for n in range(count):
        if rim:
            strip[:] = 0
        for tile_row in range(down):
            for tile_col in range(across):
                for lane in range(0, channels, LANES):
                    tile = (flat, start + lane, _SIDE * plane, plane)
                    window = (strip, tile_col * _STEP * channels + lane, pitch, channels)
                    if rim:
                        _data_back(tile, window)
                    else:
                        _result_out(tile, window)
                start += channels
            for line in range(_STEP + (rim if tile_row == down - 1 else 0)):
                row, left = tile_row * _STEP + line - rim, line * pitch + rim * channels
                if 0 <= row < rows and base.size:
                    _add(strip[left : left + length], base[n, row], image[n, row])
                elif 0 <= row < rows:
                    _copy(strip[left : left + length], image[n, row], _PLAIN)
            if rim:  # the last two lines overlap the next row of tiles
                _copy(strip[_STEP * pitch :], strip, _PLAIN)
                strip[2 * pitch :] = 0


def kernels(weight: Any, xp: Any = np) -> Any:
    """(outputs, inputs, 3, 3) weights as (36, inputs, outputs)."""
    outputs, inputs = weight.shape[:2]
    taps = weight.reshape(outputs, inputs, 9).swapaxes(0, 2).reshape(9, -1)
    return (xp.asarray(_KERNEL_2D) @ taps).reshape(-1, inputs, outputs)


def to_tiles(image: np.ndarray, rim: int) -> np.ndarray:
    """(n, rows, cols, channels) to (36, tiles, channels): data with rim 1, gradients with 0."""
    count, rows, cols, channels = image.shape
    shape = count, -(-rows // _STEP), -(-cols // _STEP), _SIDE**2, channels
    tiles = np.empty(shape, np.float32)
    _to_tiles(np.ascontiguousarray(image).reshape(count, rows, -1), tiles, rim, 0, _PLAIN)
    return tiles.reshape(-1, _SIDE**2, channels).swapaxes(0, 1)


def from_tiles(tiles: np.ndarray, image: np.ndarray, rim: int) -> None:
    """Fill the contiguous `image` from products: results with rim 0, gradients with 1."""
    count, rows, _, channels = image.shape
    grid = np.ascontiguousarray(tiles).reshape(_SIDE**2, count, -(-rows // _STEP), -1, channels)
    _from_tiles(grid, image.reshape(count, rows, -1), rim, np.empty((0, 0, 0), np.float32))


def residual_layers(
    image: np.ndarray, layers: list[tuple[np.ndarray, np.ndarray]], activation: int = RELU
) -> np.ndarray:
    """Through each pair of `kernels` and a bias in turn. `image` is overwritten."""
    spare = np.empty_like(image)
    for transformed, bias in layers:
        _residual_layer(image, transformed, bias, activation, out=spare)
        image, spare = spare, image
    return image


def _residual_layer(
    image: np.ndarray, transformed: np.ndarray, bias: np.ndarray, activation: int, out: np.ndarray
) -> None:
    """`out = image + conv(activation(image)) + bias`, for a contiguous (rows, cols, channels).

    It goes a few rows at a time, so that the transformed tiles never leave the cache.
    """
    rows, cols, channels = image.shape
    source, target = image.reshape(rows, -1), out.reshape(rows, -1)
    across = -(-cols // _STEP)
    down = max(_TILES_IN_CACHE // across, 1)
    tiles = np.empty((1, down, across, _SIDE**2, channels), np.float32)
    products = np.empty((_SIDE**2, 1, down, across, channels), np.float32)
    left = tiles.reshape(-1, _SIDE**2, channels).swapaxes(0, 1)
    result = products.reshape(_SIDE**2, -1, channels)
    for top in range(0, rows, down * _STEP):
        _to_tiles(source[None], tiles, 1, top, activation)
        np.matmul(left, transformed, out=result)
        result[TILE_SUM] += bias
        band = slice(top, top + down * _STEP)
        _from_tiles(products, target[band][None], 0, source[band][None])
