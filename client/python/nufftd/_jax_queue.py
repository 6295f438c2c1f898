"""The work that JAX has queued on a plan, and not finished."""

import collections
import contextlib
import operator
import time
from typing import Any

import jax
import jax.extend

from ._errors import StateError

_zero = jax.jit(lambda: 0)


def _is_over(array: Any) -> bool:
    """is_ready crashes JAX 0.10 on a deleted array. `map` lets no other thread come between."""
    try:
        return any(map(operator.call, (array.is_deleted, array.is_ready)))
    except jax.errors.JaxRuntimeError:  # it is being donated
        return True


class Queue:
    """A direct call leaves a receipt. A jitted function does not say when it runs the plan, but any
    run that matters leads to an array that is still alive, or to a side effect."""

    def __init__(self) -> None:
        self.traced = False
        self._receipts: collections.deque[Any] = collections.deque()
        # They also keep alive the stream on which the plan will be freed.
        self._clients = list(jax.extend.backend.backends().values())

    def add(self, receipt: Any) -> None:
        while self._receipts and self._receipts[0].is_ready():
            self._receipts.popleft()
        self._receipts.append(receipt)

    def _candidates(self) -> list[Any]:
        if self.traced:
            return [array for client in self._clients for array in client.live_arrays()]
        return list(self._receipts)

    def may_wait(self) -> bool:
        return self.traced or not all(receipt.is_ready() for receipt in self._receipts)

    def wait(self) -> None:
        """For the work that is queued now. Its errors are left to those who read its results."""
        start, pending = time.monotonic(), self._candidates()
        # block_until_ready would raise them, and another thread may delete the array meanwhile.
        while pending:
            unfinished = [array for array in pending if not _is_over(array)]
            # The work of an array that was donated or deleted may lead to a newer one.
            pending = self._candidates() if any(a.is_deleted() for a in pending) else unfinished
            if pending:
                time.sleep(min((time.monotonic() - start) / 20, 0.01))
        if self.traced:
            with contextlib.suppress(jax.errors.JaxRuntimeError):
                jax.effects_barrier()

    def refuse_tracing(self, name: str) -> None:
        if self.traced and isinstance(_zero(), jax.core.Tracer):
            raise StateError(
                f"{name} would run now, while JAX is tracing, and not between the traced calls; "
                "call it outside jax.jit, or use a one-shot"
            )
