"""JAX's arrays. One-shots and a plan's transforms become custom calls of XLA, which native/xla.c
serves. Any other call waits for its inputs and for its own end, since JAX does not show its streams.
"""

import functools
from typing import Any

import jax
import numpy as np

from . import _native
from ._arrays import Array, DType, Shape
from ._cuda import Stream
from ._handle import Handle
from ._jax_queue import Queue

_ONE_SHOT, _PLAN = "nufftd_one_shot", "nufftd_plan"
_Tracer = jax.core.Tracer

for _platform, _handlers in _native.xla_handlers().items():
    for _target, _handler in zip((_ONE_SHOT, _PLAN), _handlers, strict=True):
        jax.ffi.register_ffi_target(_target, _handler, platform=_platform)


def _require(dtype: DType) -> DType:
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(
            f"this call needs {dtype}, which JAX has only with jax_enable_x64; "
            "set that, or make every argument single precision"
        )
    return dtype


@functools.lru_cache(maxsize=1024)
def _program(action: bytes | tuple[int, int, int], dtypes: tuple[DType, ...], shape: Shape) -> Any:
    """A custom call, whose action is a problem or the fields of a plan_call. It returns the result
    and, for a plan_call with no serial, a receipt: an empty array that is ready after the call.
    It ignores its `token`, which is there only for the caller's trace to hold."""
    if isinstance(action, bytes):
        target, attribute, has_receipt = _ONE_SHOT, action, False
        if all(shape):
            _native.check_problem(action)
    else:
        target, attribute, has_receipt = _PLAN, np.array(action, np.int64).tobytes(), not action[2]

    def nufftd(*inputs: Any, token: object = None) -> Any:
        result = jax.ShapeDtypeStruct(shape, _require(dtypes[0]))
        results = (result, jax.ShapeDtypeStruct((0,), np.uint8)) if has_receipt else result
        converted = [data.astype(_input_type(dtypes, i)) for i, data in enumerate(inputs)]
        call = jax.ffi.ffi_call(target, results, vmap_method="sequential")
        return call(*converted, action=np.frombuffer(attribute, np.uint8))

    return jax.jit(nufftd)


def _input_type(dtypes: tuple[DType, ...], index: int) -> DType:
    return dtypes[min(1 + index, len(dtypes) - 1)]


@functools.cache
def _zeros(device: Any) -> Any:
    """Many times quicker than jax.numpy.zeros with a device."""
    placement = jax.sharding.SingleDeviceSharding(device)
    return jax.jit(jax.numpy.zeros, static_argnums=(0, 1), out_shardings=placement)


class JaxArray(Array):
    __slots__ = ("device",)

    def queue(
        self,
        action: bytes | int,
        inputs: list[Array],
        dtypes: tuple[DType, ...],
        shape: Shape,
        plan: Handle | None = None,
    ) -> Any:
        """`perform`, in XLA."""
        if isinstance(action, bytes):
            # JAX may read a host array in place, and after the caller has changed it.
            data = [
                array.data if type(array) is JaxArray else array.data.astype(_input_type(dtypes, i))
                for i, array in enumerate(inputs)
            ]
            return _program(action, dtypes, shape)(*data)
        assert plan
        if not plan.queue:
            plan.queue = Queue()
        # The plans that follow each other in a slot share a program. But a traced call may run
        # after its plan is closed, so it names that plan.
        slot, serial = plan.identify()
        if not isinstance(self.data, _Tracer):
            result, receipt = _program((slot, action, 0), dtypes, shape)(self.data)
            if not isinstance(result, _Tracer):
                plan.queue.add(receipt)
                return result
        plan.queue.traced = True
        return _program((slot, action, serial), dtypes, shape)(self.data, token=plan.token())

    def interpret(self, dtype: Any) -> DType:
        if dtype.kind == "V" or (dtype.kind in "biu" and not jax.config.jax_enable_x64):
            return np.dtype(np.float32)  # bfloat16, or integers where there is no double
        return super().interpret(dtype)

    def convert(self, dtype: DType) -> Any:
        data = self.data if self.data.dtype == dtype else self.data.astype(_require(dtype))
        self._refuse_tracer(data)
        self.device, *others = data.devices()
        if others:
            raise TypeError(f"{self.name} is spread over several devices, but must be on one")
        if self.device.platform == "gpu":
            self.gpu = self.device.local_hardware_id
        return data

    def pointer(self, data: Any) -> int:
        """Where dense data of the same kind are, once they are ready."""
        self._refuse_tracer(data)
        return int(data.block_until_ready().unsafe_buffer_pointer()) if data.size else 0

    def _refuse_tracer(self, data: Any) -> None:
        if isinstance(data, _Tracer):
            raise TypeError(
                f"{self.name} is being traced, but JAX can trace only the one-shots and a plan's "
                "execute, execute_adjoint and normal, with arrays of JAX or NumPy and no out"
            )

    def allocate(self, shape: Shape, dtype: DType) -> Any:
        # Nobody else has seen this array, so it can be filled although JAX's arrays are constant.
        return _zeros(self.device)(shape, _require(dtype))

    def pad(self, data: Any, widths: list[tuple[int, int]]) -> Any:
        return jax.numpy.pad(data, widths)

    def as_indices(self) -> Array:
        if jax.config.jax_enable_x64:
            return self
        self._refuse_tracer(self.data)
        return _native.wrap(self.name, np.asarray(self.data))

    def begin_writing(self) -> bool:
        return False

    def stream(self) -> Stream:
        return self.gpu, 0, None
