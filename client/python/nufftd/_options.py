"""The keyword options that every transform takes."""

from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import ArgumentError

# FINUFFT's tuning options, which do not change what is computed.
_IGNORED = frozenset(
    [
        "allow_eps_too_small",
        "debug",
        "fftw",
        "maxbatchsize",
        "nthreads",
        "showwarn",
        "spread_debug",
        "spread_kerevalmeth",
        "spread_kerformula",
        "spread_kerpad",
        "spread_max_sp_size",
        "spread_nthr_atomic",
        "spread_sort",
        "spread_thread",
    ]
)
_KNOWN = _IGNORED | {"server", "modeord", "spreadinterponly", "upsampfac"}

_DEFAULTS = [_native.options(0, True, None, 0, False, 0, real) for real in (False, True)]


def pack_options(
    options: Mapping[str, Any], stream: int | None = None, real: bool = False
) -> bytes:
    """A nufft_opts. A call on a stream only queues work, so it does not watch for Ctrl-C."""
    if not options and stream is None:
        return _DEFAULTS[1 if real else 0]
    if not _KNOWN.issuperset(options):
        raise TypeError(f"unexpected keyword argument {min(options.keys() - _KNOWN)!r}")
    if options.get("spreadinterponly") and options.get("spread_kerformula"):
        raise ArgumentError("with spreadinterponly, spread_kerformula must be 0")
    try:
        return _native.options(
            stream or 0,
            stream is None,
            options.get("server"),
            options.get("modeord", 0),
            options.get("spreadinterponly", False),
            options.get("upsampfac", 0),
            real,
        )
    except (TypeError, OverflowError):
        raise TypeError(
            f"the options are {dict(options)}, but server must be a string, modeord 0 or 1, "
            "and upsampfac a number"
        ) from None
