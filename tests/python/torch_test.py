"""PyTorch's tensors on the CPU."""

import nufftd
import numpy as np
import pytest
from problems import Problem, require

torch = require("torch")


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_tensors_come_back(kind, dtype):
    problem = Problem(2, kind, dtype, stack=(2,))
    problem.check(problem.one_shot(torch.from_numpy).numpy())
    problem.check(problem.plan().execute(torch.from_numpy(problem.data)).numpy())


def test_lazy_views_are_resolved():
    problem = Problem()
    negated = torch.from_numpy(-1j * problem.points[0]).conj().imag
    conjugated = torch.from_numpy(problem.data.conj()).conj()
    out = torch.zeros(12, dtype=torch.complex128).conj()
    assert nufftd.nufft1d1(negated, conjugated, out=out, eps=problem.eps) is out
    problem.check(out.resolve_conj().numpy())


def test_gradients_are_not_dropped_in_silence():
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(TypeError, match="x requires a gradient"):
        nufftd.nufft1d1(x, x.detach(), 4)
    with torch.no_grad():
        assert nufftd.nufft1d1(x, x.bfloat16(), 4).dtype == torch.complex64


def test_autograd_learns_that_out_has_changed():
    weights = torch.ones(4, requires_grad=True)
    out = torch.ones(4, dtype=torch.complex128)
    loss = (weights * out).abs().sum()
    nufftd.nufft1d1([0, 1], [2, 3], out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_another_device_is_named():
    with pytest.raises(TypeError, match="x is on meta"):
        nufftd.nufft1d1(torch.ones(3, device="meta"), [1, 1, 1], 4)
