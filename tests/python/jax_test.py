"""JAX's arrays, on its default device."""

import nufftd
import numpy as np
import pytest
from problems import Problem, require

jax = require("jax")


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_arrays_come_back(kind, dtype):
    problem = Problem(2, kind, dtype, stack=(2,))
    with jax.enable_x64(dtype == np.complex128):
        plan = problem.plan(jax.numpy.asarray)
        first = problem.one_shot(jax.numpy.asarray)
        second = plan.execute(jax.numpy.asarray(problem.data) * 2)
        assert isinstance(first, jax.Array)
        problem.check(np.asarray(first + 0))
        problem.check(np.asarray(second / 2))
        problem.one_shot(jax.numpy.asarray, isign=1 if kind == 2 else -1)
        problem.check(np.asarray(first + 0))
        assert not jax.numpy.zeros_like(first).any()


def test_what_jax_cannot_do_is_named():
    x = jax.numpy.arange(3)
    assert nufftd.nufft1d1(x, x, 4).dtype == np.complex64
    with pytest.raises(TypeError, match="jax_enable_x64"):
        nufftd.nufft1d1(np.ones(3), x, 4)
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(lambda x: nufftd.nufft1d1(x, x, 4))(x)
    with pytest.raises(ValueError, match="read-only"):
        nufftd.nufft1d1(x, x, out=x * 1j)
