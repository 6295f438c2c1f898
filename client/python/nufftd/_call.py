"""What every transform does with its arrays: the output, the stream and the result.

A transform is then a few lines. For a C function `int f(int64_t n, in, out, opts)`:

    def double(data, out=None, **options):
        array = wrap("data", data)
        call = Call([array], options)
        source = array.address(dtype)
        target = call.output(array.shape, dtype, out)
        return call.run(declared_f, array.shape[-1], source, target)
"""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _library
from ._arrays import Array, DType, Shape, wrap_out
from ._cuda import Stream
from ._errors import ArgumentError
from ._options import pack_options


class Call:
    """One call. Its result is of the kind of the first input that is not NumPy's."""

    def __init__(self, inputs: Sequence[Array], options: Mapping[str, Any]) -> None:
        self._arrays = inputs
        self._options = options
        self._output: Array | None = None
        self._out: Any = None
        self._unconverted: Any = None  # the output, before it was perhaps copied to be dense
        self._must_wait = False

    def output(self, shape: Shape, dtype: DType, out: Any = None) -> int:
        """Checks the caller's `out`, or allocates the result, and returns where to write."""
        if out is None:
            self._output = self._model().empty(shape, dtype)
        else:
            self._output = _check_out(out, shape, dtype)
        self._out = self._output.data if out is None else out
        self._unconverted = self._output.data
        self._arrays = [self._output, *self._arrays]
        return self._output.address(dtype)

    def _model(self) -> Array:
        for array in self._arrays:
            if type(array) is not Array:
                return array
        return self._arrays[0]

    def run(self, function: _library.Function, *arguments: Any) -> Any:
        """Calls a function whose last parameter is the options, and returns the result."""
        stream = self.begin()
        options = pack_options(self._options, stream.handle if stream else None)
        _library.call(function, *arguments, options)
        return self.end(stream)

    def begin(self) -> Stream | None:
        """The stream to work on, if any array is on a GPU. Take the arrays' addresses first."""
        first = None
        for array in self._arrays:
            if array.gpu is None:
                continue
            if first is None:
                first = array
            elif type(array) is not type(first) or array.gpu != first.gpu:
                array.stream().synchronize()
                self._must_wait = True
        if first is None:
            return None
        self._must_wait |= not first.stream_ordered
        return first.stream()

    def end(self, stream: Stream | None) -> Any:
        """The result, after the C call."""
        if stream and self._must_wait:
            stream.synchronize()
        if self._output and self._output.data is not self._unconverted:
            self._unconverted[...] = self._output.data
        return self._out


def _check_out(out: Any, shape: Shape, dtype: DType) -> Array:
    array = wrap_out(out)
    if array.dtype != dtype:
        raise TypeError(f"out is {array.dtype}, but these arguments give {dtype}")
    # A stack of one may be given with or without its first axis.
    if array.shape not in (shape, (1, *shape)) and (1, *array.shape) != shape:
        raise ArgumentError(f"out has shape {array.shape}, but the result has shape {shape}")
    if not array.is_writable():
        raise ArgumentError("out is read-only")
    return array
