"""A plan in libnufft, and the work that may still be using it."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from . import _native
from ._cuda import Stream, synchronize, synchronize_device
from ._errors import StateError

if TYPE_CHECKING:
    from ._jax_queue import Queue

# The verbs of native/slot.h.
EXECUTE, ADJOINT, NORMAL = range(3)

_handles: "weakref.WeakSet[Handle]" = weakref.WeakSet()


def _renew_locks() -> None:
    """A forked child has none of the threads that held them."""
    for handle in _handles:
        handle._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)


class Handle(_native.Handle):
    """Python's threads use it only during their `turn`."""

    def __init__(self, problem: bytes) -> None:
        self._lock = threading.RLock()  # since it knows its owner
        self.queue: Queue | None = None  # once JAX has had a part in the plan
        _handles.add(self)

    def make_token(self) -> object:
        """The plan is freed with the last reference to this. It is an array so that a function
        that JAX has traced can hold it, among its constants."""
        token = np.zeros(1, np.uint8)
        weakref.finalize(token, self._abandon)
        self.token = weakref.ref(token)
        return token

    def turn(self) -> contextlib.AbstractContextManager[bool]:
        if self._lock._is_owned():  # type: ignore[attr-defined]
            raise StateError(
                "a signal handler or progress callback cannot use the plan whose call it interrupts"
            )
        return self._lock

    @contextlib.contextmanager
    def change(self, name: str) -> Iterator[None]:
        """A turn, once the work that is queued has finished with the plan as it is."""
        turn = self.turn()
        # That work may include a callback which needs a turn of its own.
        if queue := self.queue:
            queue.wait(name)
        with turn:
            if self.queue:
                self.queue.wait_for_direct_calls(name)
            self._settle_gpus()
            yield

    def refuse_tracing(self, name: str) -> None:
        if queue := self.queue:
            queue.refuse_tracing(name)

    def _settle_gpus(self) -> None:
        # libnufft frees points in the order of one stream, so any others must have finished.
        gpus = self.xla_gpus()
        for gpu in range(gpus.bit_length()):
            if gpus >> gpu & 1:
                synchronize_device(gpu)
        self._settle_streams()

    def _settle_streams(self) -> None:
        if len(self.streams) > 1:
            for stream in self.streams.values():
                synchronize(stream)

    def forget_streams(self, last: Stream) -> None:
        """For `perform`, once there are too many to keep alive."""
        self._settle_streams()
        self.streams.clear()
        self.streams[last[1]] = last

    def close(self) -> None:
        with self.change("close"):
            self.free()
            self.queue = None
            self.streams.clear()

    def _abandon(self) -> None:
        """The collector may run on a thread that JAX's work needs, so it must not wait for that."""
        exiting = not threading.main_thread().is_alive()
        if self.queue and not exiting and self.queue.may_wait():
            threading.Thread(target=self.close, name="nufftd-free-plan", daemon=False).start()
        else:
            self.close()
