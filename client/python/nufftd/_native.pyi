from collections.abc import Callable
from typing import Any

def address(array: Any, /) -> int:
    """Where a contiguous host array starts."""

def call(
    function: Callable[..., int],
    arguments: tuple[Any, ...],
    progress: Callable[[float], object] | None,
    /,
) -> int:
    """Calls a function of libnufft, and raises whatever `progress` or a signal handler raised."""

def options(
    stream: int,
    interruptible: bool,
    server: str | None,
    modeord: int,
    spread_only: bool,
    upsampfac: float,
    /,
) -> bytes:
    """A nufft_opts."""

def status(options: bytes, /) -> tuple[int, tuple[str, str, str, str, str, int]]:
    """The result of nufft_get_status, and the fields of a Status."""
