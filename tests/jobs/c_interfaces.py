"""libnufft's and the engine's job calls through ctypes, by the steps of docs/jobs.md."""

import ctypes as c

import numpy as np

TYPES = {"float64": 0, "float32": 1, "uint32": 4, "uint64": 5, "complex128": 6, "complex64": 7}
RUN, BIND, APPLY = range(3)
TEXT, OUTPUT = 3, 1


class Parameter(c.Structure):
    _fields_ = (("name", c.c_char_p), ("kind", c.c_int), ("count", c.c_int), ("text", c.c_char_p))


class Array(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("data", c.c_void_p),
        ("type", c.c_int),
        ("rank", c.c_int),
        ("shape", c.c_int64 * 32),
        ("strides", c.c_int64 * 2),
        ("flags", c.c_uint64),
    )


class Job(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("parameters", c.POINTER(Parameter)),
        ("arrays", c.POINTER(Array)),
        ("parameter_count", c.c_int),
        ("array_count", c.c_int),
        ("verb", c.c_int),
    )


def as_text(value):
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()


class Library:
    """`<nufft.h>`."""

    def __init__(self, build):
        self.library = c.CDLL(str(build / "lib/libnufft.so"))
        self.describe, self.last_error = self.library.nufft_describe, self.library.nufft_last_error
        self.release = self.library.nufft_release

    def call(self, job, handle):
        return self.library.nufft_call(job, handle, None)

    def do(self, verb, operator, parameters, inputs, handle):
        texts = [Parameter(k.encode(), TEXT, 0, as_text(v).encode()) for k, v in parameters.items()]
        arrays = (Array * 16)()
        for i, (name, a) in enumerate(inputs.items()):
            arrays[i] = Array(name.encode(), a.ctypes.data, TYPES[a.dtype.name], a.ndim, a.shape)
        listed = (Parameter * len(texts))(*texts)
        job = Job(c.sizeof(Job), operator.encode(), listed, arrays, len(texts), len(inputs), verb)
        count, outputs = c.c_int(), {}
        self.last_error.restype = c.c_char_p
        assert not self.describe(c.byref(job), handle, arrays, c.byref(count)), self.last_error()
        job.array_count = count
        for array in arrays[: count.value]:
            if array.flags & OUTPUT:
                dtype = next(name for name, number in TYPES.items() if number == array.type)
                outputs[array.name.decode()] = made = np.zeros(array.shape[: array.rank], dtype)
                array.data = made.ctypes.data
        assert not self.call(c.byref(job), c.byref(handle)), self.last_error()
        return outputs

    def run(self, steps):
        handle = c.c_void_p()
        outputs = [self.do(*step, handle) for step in steps]
        self.release(handle)
        return outputs[-1]


class Engine(Library):
    """`<nufft_core.h>`."""

    def __init__(self, build):
        self.library = core = c.CDLL(str(build / "lib/libnufft_core.so"))
        self.describe, self.last_error = core.nufft_core_describe, core.nufft_core_last_error
        self.release, self.engine = core.nufft_core_plan_destroy, c.c_void_p()
        assert not core.nufft_core_engine_create(b"cpu", None, c.byref(self.engine))

    def call(self, job, handle):
        return self.library.nufft_core_call(self.engine, job, handle, None)
