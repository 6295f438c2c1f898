"""A plan in libnufft, and the work that may still be using it."""

import os
import threading
import weakref
from typing import TYPE_CHECKING

from . import _native
from ._cuda import Stream, synchronize, synchronize_device

if TYPE_CHECKING:
    from ._jax_queue import Queue

# The verbs of native/slot.h.
EXECUTE, ADJOINT, NORMAL = range(3)

_locks: "weakref.WeakSet[threading.Lock]" = weakref.WeakSet()  # of all plans


def _release_locks() -> None:
    """A forked child has none of the threads that held them."""
    for lock in _locks:
        if lock.locked():
            lock.release()


os.register_at_fork(after_in_child=_release_locks)


class Handle(_native.Handle):
    """Python's threads hold `lock` while they use it."""

    def __init__(self, problem: bytes) -> None:
        self.lock = threading.Lock()
        _locks.add(self.lock)
        self.queue: Queue | None = None  # once JAX has had a part in the plan

    def prepare_change(self, name: str) -> None:
        """Lets the work that is queued finish with the plan as it is."""
        if self.queue:
            self.queue.refuse_tracing(name)
        self._settle()

    def _settle(self) -> None:
        if self.queue:
            self.queue.wait()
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
        with self.lock:
            self._settle()
            self.free()
            self.queue = None
            self.streams.clear()

    def abandon(self) -> None:
        """The collector may run on a thread that JAX's work needs, so it must not wait for that."""
        exiting = not threading.main_thread().is_alive()
        if self.queue and not exiting and self.queue.may_wait():
            threading.Thread(target=self.close, name="nufftd-free-plan", daemon=False).start()
        else:
            self.close()
