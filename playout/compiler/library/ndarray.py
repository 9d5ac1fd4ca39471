"""The methods of NumPy's arrays. Many also serve as functions, of lists too."""

import operator
from typing import Any

import numpy as np

from playout.compiler import borrowed
from playout.compiler.kinds import ARRAY, INT, LIST, NUMPY_SCALAR, RANGE, SLICE, TUPLE
from playout.compiler.library.numpy_operators import Operators
from playout.compiler.library.numpy_primitives import (
    DType,
    array,
    as_array,
    dimensions,
    dtype_code,
    dtype_of,
    is_basic,
    item_of,
    put_at,
    scalar_at,
    shape_of,
)
from playout.compiler.library.primitives import (
    as_kind,
    hand_over,
    has_kind,
    in_interpreter,
    is_pair,
    new_slice,
    plain,
)
from playout.compiler.library.reductions import Reductions, flat, has_64_bits
from playout.compiler.library.registry import faithful, inlined, methods_of, replaces
from playout.compiler.reasons import ERROR, TYPE
from playout.compiler.runtime import arrays, ordering, ufuncs, views
from playout.compiler.runtime.arrays import OWN_DTYPE, size_of
from playout.compiler.runtime.dtypes import FLAG, FLOAT64, INT64, is_float_dtype, is_integer_dtype

_LARGEST_MATRIX = 9000  # with more items BLAS uses threads, and the interpreter's has only one


@methods_of({SLICE: slice})
class Slice:
    pass


def copy(a: Any, dtype: Any = OWN_DTYPE) -> Any:
    return array(arrays.array_of(as_array(a), dtype))


@inlined
def vector(given: Any) -> Any:
    a = as_array(given)
    return a if dimensions(a) == 1 else hand_over(TYPE)


@inlined
def sorted_items(items: Any) -> Any:
    """Give a sorted copy of a vector."""
    if ordering.is_sortable(dtype_of(items)):
        return array(ordering.sorted_vector(items))
    return array(in_interpreter(np.sort, items))


def _in_place(operation: Any) -> Any:
    @inlined
    def update(self: Any, other: Any) -> Any:
        _update(array(self), operation(self, other))
        return self

    return update


def _update(a: Any, result: Any) -> None:
    """NumPy casts a result to the array's dtype, if that is of the same sort."""
    own, given = dtype_of(a), dtype_of(result)
    is_alike = (
        own == given
        or (is_float_dtype(own) and is_float_dtype(given))
        or (own <= INT64 and FLAG < own < given <= INT64)
    )
    if not is_alike or dimensions(result) != dimensions(a) or size_of(result) != size_of(a):
        hand_over(ERROR)
    arrays.assign(a, result)


def _is_mask_of(a: Any, key: Any) -> Any:
    return dtype_of(key) == FLAG and arrays.have_same_shape(key, a)


@faithful
def _selected(a: Any, key: Any) -> Any:
    if views.is_basic(key):
        return views.get_basic(a, key)
    if has_kind(key, ARRAY, LIST, RANGE) and len(key):
        picks = as_array(key)
        if is_integer_dtype(dtype_of(picks)):
            return views.taken(a, picks)
        if _is_mask_of(a, picks):
            return views.taken(flat(a), views.nonzero(picks))
        if dtype_of(picks) == FLAG and picks.shape == (len(a),):
            return views.taken(a, views.nonzero(picks))
    if has_kind(key, TUPLE) and len(key) == 1 and has_kind(key[0], ARRAY):  # as `np.where` gives
        return _selected(a, key[0])
    is_empty = has_kind(key, ARRAY) and dtype_of(key) == INT64
    return views.taken(a, key) if is_empty else in_interpreter(borrowed.selected, a, key)


def _positions(a: Any, key: Any) -> Any:
    if has_kind(key, TUPLE) and len(key) == 1 and has_kind(key[0], ARRAY):
        return _positions(a, key[0])
    if has_kind(key, ARRAY) and _is_mask_of(a, array(key)):
        return array(views.nonzero(key))
    if has_kind(key, ARRAY) and dimensions(a) == 1 and dtype_of(key) != FLAG:
        return array(key)
    return array(as_array(in_interpreter(borrowed.flat_positions, a.shape, key)))


def _set_selected(a: Any, key: Any, value: Any) -> None:
    if views.is_basic(key):
        views.set_basic(a, key, value)
        return
    positions = _positions(a, key)
    values = arrays.new_like(positions, dtype_of(a), False)
    arrays.overwrite(values, value)
    views.put_flat(a, positions, values)


def _are_indices(row: Any, column: Any) -> Any:
    return has_kind(row, INT, NUMPY_SCALAR) and has_kind(column, INT, NUMPY_SCALAR)


def _reshaped(a: Any, shape: Any) -> Any:
    sizes = [plain(each) for each in shape] if has_kind(shape, TUPLE, LIST) else [plain(shape)]
    if -1 in sizes:
        axis, rest = sizes.index(-1), -1
        for size in sizes:
            rest *= size
        sizes[axis] = size_of(a) // rest
    is_apart = (
        dimensions(a) == 2
        and min(a.shape) > 1
        and arrays.stride(a, 0) != arrays.stride(a, 1) * a.shape[1]
    )
    return array(views.reshaped(flat(a) if is_apart and len(sizes) == 1 else a, sizes))


def _is_plain_product(a: Any, b: Any) -> Any:
    is_small = 0 < size_of(a) <= _LARGEST_MATRIX and 0 < size_of(b) <= _LARGEST_MATRIX
    return (
        is_small and dimensions(a) <= 2 and dimensions(b) <= 2 and has_64_bits(a) and has_64_bits(b)
    )


def _product(a: Any, b: Any) -> Any:
    """An operand that is cast is laid out by rows."""
    if dtype_of(a) == dtype_of(b):
        return ufuncs.matrix_product(a, b)
    x, y = (m if dtype_of(m) == FLOAT64 else arrays.copy_of(m, FLOAT64, False) for m in (a, b))
    return ufuncs.matrix_product(x, y)


@replaces(np.matmul)
def matmul(first: Any, second: Any) -> Any:
    a, b = as_array(first), as_array(second)
    is_plain = _is_plain_product(a, b) and (dtype_of(a) == dtype_of(b) or _is_by_rows(a, b))
    return _product(a, b) if is_plain else in_interpreter(operator.matmul, a, b)


def _is_wide(a: Any) -> Any:
    return len(a) > 1 and arrays.extent(a, dimensions(a) - 1) > 1


def _is_by_rows(a: Any, b: Any) -> Any:
    return arrays.is_dense(a, False) and arrays.is_dense(b, False)


@methods_of({ARRAY: np.ndarray})
class Array(Operators, Reductions):
    __iadd__, __isub__ = _in_place(operator.add), _in_place(operator.sub)
    __imul__, __itruediv__ = _in_place(operator.mul), _in_place(operator.truediv)
    __ifloordiv__, __imod__ = _in_place(np.floor_divide), _in_place(np.remainder)
    __iand__, __ior__ = _in_place(np.bitwise_and), _in_place(np.bitwise_or)
    __ixor__, __ipow__ = _in_place(np.bitwise_xor), _in_place(pow)
    __ilshift__, __irshift__ = _in_place(np.left_shift), _in_place(np.right_shift)
    __matmul__, __imatmul__ = matmul, _in_place(matmul)
    ndim, size = property(dimensions), property(size_of)

    def __rmatmul__(self: Any, other: Any) -> Any:
        return matmul(other, self)

    @replaces(np.dot)
    def dot(self: Any, other: Any) -> Any:
        """Multiply plain vectors and matrices as `matmul` does, and others in the interpreter."""
        if has_kind(self, ARRAY, LIST, TUPLE) and has_kind(other, ARRAY, LIST, TUPLE):
            a, b = as_array(self), as_array(other)
            if _is_plain_product(a, b) and _is_by_rows(a, b) and _is_wide(a) and _is_wide(b):
                return _product(a, b)
        return in_interpreter(np.dot, self, other)

    def __contains__(self: Any, wanted: Any) -> Any:
        return views.count_true(array(self == wanted)) > 0

    @inlined
    @faithful
    def __getitem__(self: Any, key: Any) -> Any:
        if is_pair(key):
            if _are_indices(key[0], key[1]) and dimensions(self) == 2:
                return scalar_at(self, views.place_of_cell(self, key[0], key[1]))
        elif has_kind(key, INT, NUMPY_SCALAR):
            return item_of(self, key)
        return views.get_basic(self, key) if is_basic(key) else _selected(self, key)

    @inlined
    @faithful
    def __setitem__(self: Any, key: Any, value: Any) -> Any:
        if is_pair(key):
            if _are_indices(key[0], key[1]) and dimensions(self) == 2:
                return put_at(self, views.place_of_cell(self, key[0], key[1]), value)
        elif has_kind(key, INT, NUMPY_SCALAR) and dimensions(self) == 1:
            return put_at(self, views.place_of_item(self, key), value)
        if is_basic(key):
            return views.set_basic(self, key, value)
        _set_selected(self, key, value)
        return None

    def get_slice(self: Any, start: Any, stop: Any, step: Any) -> Any:
        return self[new_slice(start, stop, step)]

    def set_slice(self: Any, start: Any, stop: Any, step: Any, value: Any) -> None:
        arrays.assign(views.viewed(self, new_slice(start, stop, step)), value)

    def fill(self: Any, value: Any) -> None:
        arrays.assign(self, hand_over(TYPE) if has_kind(value, ARRAY, LIST, TUPLE) else value)

    @property
    def shape(self: Any) -> Any:
        return shape_of(self)

    @property
    def dtype(self: Any) -> Any:
        return DType(dtype_of(self))

    @replaces(np.transpose)
    def transpose(self: Any) -> Any:
        return array(views.transposed(as_array(self)))

    @property
    def T(self: Any) -> Any:
        return self.transpose()

    @replaces(np.diagonal)
    def diagonal(self: Any, offset: Any = 0) -> Any:
        return array(views.diagonal(as_array(self), offset))

    @replaces(np.trace)
    def trace(self: Any) -> Any:
        return np.diagonal(self).sum()

    def item(self: Any) -> Any:
        return (
            as_kind(LIST, arrays.plain_items(self))[0] if size_of(self) == 1 else hand_over(ERROR)
        )

    def tolist(self: Any) -> Any:
        if dimensions(self) > 1:
            return [array(row).tolist() for row in self]
        return as_kind(LIST, arrays.plain_items(self))

    def copy(self: Any) -> Any:
        return array(arrays.copy_of(self, dtype_of(self), False))

    def astype(self: Any, dtype: Any) -> Any:
        return copy(self, dtype_code(dtype, FLOAT64))

    @replaces(np.ravel)
    def ravel(self: Any) -> Any:
        return flat(self)

    def flatten(self: Any) -> Any:
        return flat(self).copy()

    @inlined
    def reshape(self: Any, *shape: Any) -> Any:
        return _reshaped(self, shape[0] if len(shape) == 1 else shape)

    def sort(self: Any, *, key: Any = None, reverse: Any = None) -> None:
        """Sort in place. It takes a list's keywords, as a value of unknown kind may be either."""
        if key is not None or reverse is not None:
            hand_over(ERROR)
        if dimensions(self) > 1:
            for row in self:
                array(row).sort()
        else:
            arrays.assign(self, sorted_items(self))

    @replaces(np.argsort)
    @inlined
    def argsort(self: Any, axis: Any = -1, kind: Any = None) -> Any:
        a = as_array(self)
        if (
            dimensions(a) == 1
            and axis == -1
            and has_64_bits(a)
            and (kind is None or kind == "stable")
        ):
            return array(ordering.sorting_order(a, kind is not None))
        return array(in_interpreter(np.argsort, a, axis, kind))

    @replaces(np.nonzero)
    def nonzero(self: Any) -> Any:
        a = as_array(self)
        rest, found = array(views.nonzero(a)), []
        for axis in range(dimensions(a) - 1, 0, -1):
            found.append(rest % a.shape[axis])
            rest = rest // a.shape[axis]
        return (rest, *reversed(found))


replaces(np.copy)(lambda a: copy(a))
replaces(np.reshape)(lambda a, shape: _reshaped(as_array(a), shape))
replaces(np.shape)(lambda a: as_array(a).shape)
replaces(np.size)(lambda a: size_of(as_array(a)))
