"""Where calls on host arrays run."""

from typing import NamedTuple

from . import _native
from ._library import report
from ._options import pack_options


class Status(NamedTuple):
    server: str  # an endpoint, or "embedded"
    chosen_by: str  # such as "NUFFT_SERVER"
    version: str
    device: str  # "cpu" or "cuda:N"
    description: str
    jobs_done: int  # by a daemon, for all its clients


def status(server: str | None = None) -> Status:
    """Says where calls on host arrays would run. Raises `ServerError` if that daemon is absent."""
    code, fields = _native.status(pack_options({"server": server}))
    if code:
        report(code)
    return Status(*fields)
