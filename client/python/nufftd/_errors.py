"""The exceptions that stand for libnufft's status codes."""


class Error(RuntimeError):
    """Any failure of a transform."""


class ArgumentError(Error, ValueError):
    """A parameter, a shape or a coordinate is not valid."""


class StateError(Error):
    """The plan has no points, or the daemon that held them was restarted. Call `setpts`."""


class OutOfMemoryError(Error, MemoryError):
    """The transform needs more memory than the device has."""


class DeviceError(Error):
    """The GPU cannot be used, or failed."""


# In the other order it would have a __new__ that does not fit it, and Dask could not unpickle it.
class ServerError(ConnectionError, Error):
    """The daemon cannot be reached or understood."""


class ToleranceWarning(UserWarning):
    """`eps` is below the precision's floor. The transform ran at the floor."""


class ConvergenceWarning(UserWarning):
    """A solve stopped before its residual reached `rtol`."""


# The codes are those of <nufft_status.h>.
TOLERANCE_STATUS = 1
ERROR_OF_STATUS: dict[int, type[Error]] = {
    2: ArgumentError,
    3: ArgumentError,
    4: ArgumentError,
    5: StateError,
    6: OutOfMemoryError,
    7: DeviceError,
    8: ServerError,
    9: ServerError,
    11: StateError,
}
