"""The methods and operators of NumPy's arrays. Most also serve as functions, of lists too."""

from typing import Any

import numpy as np

from playout.compiler.kinds import ARRAY, FLOAT, LIST, RANGE
from playout.compiler.library.maths import real
from playout.compiler.library.primitives import as_kind, hand_over, has_kind, refuse
from playout.compiler.library.registry import inlined, methods_of, replaces
from playout.compiler.reasons import ERROR, INEXACT, TYPE
from playout.compiler.runtime import arrays, indexing, ufuncs
from playout.compiler.runtime.arrays import OWN_DTYPE, as_array, dimensions, dtype_of
from playout.compiler.runtime.native import FLAGS, FLOATS, UFUNCS
from playout.compiler.runtime.sorting import sort_by
from playout.compiler.runtime.ufuncs import ADD, MULTIPLY

_MAXIMUM, _MINIMUM = UFUNCS[np.maximum], UFUNCS[np.minimum]


def numpy_scalar(value: Any) -> Any:
    """The value, which in the interpreter is one of NumPy's scalars."""


def are_many(*values: Any) -> Any:
    """Whether any is an array or a sequence. A program with no arrays expects only numbers."""


def dtype_code(dtype: Any, default: int) -> Any:
    """The runtime's number for a dtype, which must be one that it has."""


def array(word: Any) -> Any:
    return as_kind(ARRAY, word)


def flat(a: Any) -> Any:
    """Only to be read, as it may or may not be a copy."""
    return array(arrays.flat(as_array(a)))


def copy(a: Any, dtype: Any = OWN_DTYPE) -> Any:
    return array(arrays.array_of(as_array(a), dtype))


@inlined
def _reduced(ufunc: int, a: Any, axis: Any) -> Any:
    if axis is None:
        return numpy_scalar(ufuncs.reduced(ufunc, arrays.flat(as_array(a))))
    return ufuncs.along(ufunc, array(as_array(a)), axis, False)


@inlined
def _accumulated(ufunc: int, a: Any, axis: Any) -> Any:
    if axis is None:
        return array(ufuncs.accumulated(ufunc, flat(a)))
    return array(ufuncs.along(ufunc, as_array(a), axis, True))


def _operator(ufunc: Any) -> Any:
    def plain(self: Any, other: Any) -> Any:
        return ufunc(self, other)

    return plain


def _operators(ufunc: Any) -> Any:
    def reflected(self: Any, other: Any) -> Any:
        return ufunc(other, self)

    def in_place(self: Any, other: Any) -> Any:
        return _updated(self, ufunc(self, other))

    return _operator(ufunc), reflected, in_place


def _updated(a: Any, result: Any) -> Any:
    if dtype_of(result) != dtype_of(a) or not arrays.have_one_shape(a, result):
        hand_over(ERROR)
    indexing.overwrite(a, result)
    return a


def _first_index(a: Any, wanted: Any) -> Any:
    for index, item in enumerate(flat(a)):
        if real(item) == real(wanted) and (has_kind(item, FLOAT) or int(item) == int(wanted)):
            return index
    return hand_over(INEXACT)


def _is_plain_key(key: Any) -> Any:
    return not has_kind(key, ARRAY, LIST, RANGE)


@methods_of({ARRAY: np.ndarray})
class Array:
    __add__, __radd__, __iadd__ = _operators(np.add)
    __sub__, __rsub__, __isub__ = _operators(np.subtract)
    __mul__, __rmul__, __imul__ = _operators(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _operators(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators(np.floor_divide)
    __mod__, __rmod__, __imod__ = _operators(np.remainder)
    __pow__, __rpow__, __ipow__ = _operators(np.power)
    __and__, __rand__, __iand__ = _operators(np.bitwise_and)
    __or__, __ror__, __ior__ = _operators(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _operators(np.bitwise_xor)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    ndim, size = property(dimensions), property(arrays.size_of)

    def __neg__(self: Any) -> Any:
        return np.negative(self)

    def __invert__(self: Any) -> Any:
        return np.invert(self)

    def __abs__(self: Any) -> Any:
        return np.absolute(self)

    def __matmul__(self: Any, other: Any) -> Any:
        refuse("@ is not compiled. Write (a * b).sum()")

    __rmatmul__ = __matmul__

    def __bool__(self: Any) -> Any:
        return arrays.is_nonzero(self[0]) if len(self) == 1 else hand_over(ERROR)

    def __contains__(self: Any, wanted: Any) -> Any:
        return len(indexing.nonzero(flat(np.equal(self, wanted)))) > 0

    @inlined
    def __getitem__(self: Any, key: Any) -> Any:
        if _is_plain_key(key):
            return indexing.element(self, key)
        return array(indexing.selected(self, key))

    @inlined
    def __setitem__(self: Any, key: Any, value: Any) -> None:
        if _is_plain_key(key):
            indexing.set_element(self, key, value)
        else:
            indexing.set_selected(self, key, value)

    def get_slice(self: Any, start: Any, stop: Any, step: Any) -> Any:
        return array(indexing.array_slice(self, start, stop, 1 if step is None else step))

    def set_slice(self: Any, start: Any, stop: Any, value: Any) -> None:
        indexing.overwrite(indexing.array_slice(self, start, stop, 1), indexing.detached(value))

    def fill(self: Any, value: Any) -> None:
        indexing.overwrite(self, arrays.cast(value, dtype_of(self)))

    @property
    def shape(self: Any) -> Any:
        sizes, part = [len(self)], self
        while dimensions(part) > 1:
            part = array(part[0])
            sizes.append(len(part))
        return tuple(sizes)

    def tolist(self: Any) -> Any:
        return [array(row).tolist() for row in self] if self.ndim > 1 else list(self)

    @replaces(np.copy)
    def copy(self: Any) -> Any:
        return copy(self)

    def astype(self: Any, dtype: Any) -> Any:
        return copy(self, dtype_code(dtype, FLOATS))

    def flatten(self: Any) -> Any:
        return copy(flat(self))

    @inlined
    def reshape(self: Any, *shape: Any) -> Any:
        return _reshaped(self, shape[0] if len(shape) == 1 else shape)

    @replaces(np.sum)
    def sum(self: Any, axis: Any = None) -> Any:
        return _reduced(ADD, self, axis)

    @replaces(np.prod)
    def prod(self: Any, axis: Any = None) -> Any:
        return _reduced(MULTIPLY, self, axis)

    @replaces(np.max, np.amax)
    def max(self: Any, axis: Any = None) -> Any:
        return _reduced(_MAXIMUM, self, axis)

    @replaces(np.min, np.amin)
    def min(self: Any, axis: Any = None) -> Any:
        return _reduced(_MINIMUM, self, axis)

    @replaces(np.any)
    @inlined
    def any(self: Any, axis: Any = None) -> Any:
        if axis is None:
            return len(indexing.nonzero(flat(self))) > 0
        return _reduced(_MAXIMUM, copy(self, FLAGS), axis)

    @replaces(np.all)
    @inlined
    def all(self: Any, axis: Any = None) -> Any:
        if axis is None:
            return len(indexing.nonzero(flat(self))) == arrays.size_of(as_array(self))
        return _reduced(_MINIMUM, copy(self, FLAGS), axis)

    @replaces(np.cumsum)
    def cumsum(self: Any, axis: Any = None) -> Any:
        return _accumulated(ADD, self, axis)

    @replaces(np.cumprod)
    def cumprod(self: Any, axis: Any = None) -> Any:
        return _accumulated(MULTIPLY, self, axis)

    @replaces(np.mean)
    @inlined
    def mean(self: Any, axis: Any = None) -> Any:
        floats = arrays.array_of(as_array(self), FLOATS)
        if axis is None:
            return real(_reduced(ADD, floats, None)) / arrays.size_of(floats)
        return np.divide(_reduced(ADD, floats, axis), array(floats).shape[axis])

    @replaces(np.var)
    def var(self: Any, *, ddof: Any = 0) -> Any:
        items = flat(self)
        deviations = items - items.mean()
        total = real((deviations * deviations).sum())
        return total / (len(items) - ddof) if len(items) > ddof else hand_over(ERROR)

    @replaces(np.std)
    def std(self: Any, *, ddof: Any = 0) -> Any:
        return np.sqrt(Array.var(self, ddof=ddof))

    @replaces(np.argmax)
    def argmax(self: Any) -> Any:
        return _first_index(self, np.max(self))

    @replaces(np.argmin)
    def argmin(self: Any) -> Any:
        return _first_index(self, np.min(self))

    def sort(self: Any, *, key: Any = None, reverse: Any = None) -> None:
        """It takes a list's keywords, as a value of unknown kind may be either."""
        if key is not None or reverse is not None:
            hand_over(ERROR)
        if self.ndim > 1:
            for row in self:
                array(row).sort()
        else:
            arrays.before_change(self)
            sort_by(self, self)

    @replaces(np.argsort)
    def argsort(self: Any, *, kind: Any = None) -> Any:
        """The order of equal items is the processor's affair, unless the sort is stable."""
        keys, order = copy(vector(self)), np.arange(len(self))
        sort_by(order, keys)
        if kind != "stable" and (keys[1:] == keys[:-1]).any():
            hand_over(INEXACT)
        return order

    @replaces(np.nonzero)
    def nonzero(self: Any) -> Any:
        return (array(indexing.nonzero(vector(self))),)

    @replaces(np.clip)
    @inlined
    def clip(self: Any, low: Any, high: Any) -> Any:
        raised = self if low is None else np.maximum(self, low)
        return raised if high is None else np.minimum(raised, high)

    @replaces(np.round, np.around)
    @inlined
    def round(self: Any, decimals: Any = 0) -> Any:
        if not 0 <= decimals <= 15 or dtype_of(arrays.operand(self)) != FLOATS:
            hand_over(TYPE)
        return np.divide(np.rint(np.multiply(self, 10.0**decimals)), 10.0**decimals)


def vector(a: Any) -> Any:
    return array(as_array(a)) if dimensions(as_array(a)) == 1 else hand_over(TYPE)


def _reshaped(a: Any, shape: Any) -> Any:
    items, sizes = flat(a), list(arrays.as_shape(shape))
    if -1 in sizes:
        axis = sizes.index(-1)
        sizes[axis] = 1
        sizes[axis] = len(items) // arrays.count_in(sizes)
    if a.ndim > 1:
        arrays.freeze(a)
        arrays.freeze(items)
    return array(arrays.folded(items, sizes))
