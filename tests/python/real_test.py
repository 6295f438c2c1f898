"""Transforms of real data."""

import nufftd
import numpy as np
import pytest
from problems import RANDOM, Real, assert_close, random_values

SHAPES = [(12,), (13,), (1,), (2,), (7, 12), (6, 9), (4, 5, 6), (5, 4, 7)]


@pytest.mark.parametrize(
    ("dtype", "stack", "modeord"), [(np.complex64, (), 0), (np.complex128, (3,), 1)]
)
@pytest.mark.parametrize("kind", [1, 2])
@pytest.mark.parametrize("modes", SHAPES, ids=str)
def test_against_dense_sums(modes, kind, dtype, stack, modeord):
    problem = Real(modes, kind, dtype, stack, modeord=modeord)
    problem.check(problem.one_shot())
    plan = problem.plan()
    problem.check(plan.execute(problem.data))
    data, exact = problem.adjoint
    out = np.empty_like(exact)
    assert plan.execute_adjoint(data, out) is out
    assert_close(out, exact, problem.eps)


@pytest.mark.parametrize("modes", SHAPES, ids=str)
def test_a_regular_grid_is_numpys(modes):
    points = [2 * np.pi * k.ravel() / n for k, n in zip(np.indices(modes), modes, strict=True)]
    to_f, to_c = (getattr(nufftd, f"nufft{len(modes)}d{kind}") for kind in (1, 2))
    options = {"real": True, "modeord": 1, "eps": 1e-10}
    field = RANDOM.normal(size=modes)
    spectrum = to_f(*points, field.ravel(), modes, isign=-1, **options)
    assert_close(spectrum, np.fft.rfftn(field), 1e-10)
    f = random_values(*spectrum.shape)
    exact = np.fft.irfftn(f, modes, range(len(modes))).ravel() * field.size
    assert_close(to_c(*points, f, isign=1, n_modes=modes, **options), exact, 1e-10)


@pytest.mark.parametrize("modes", [(12,), (1,), (7, 12)], ids=str)
def test_the_shape_comes_from_the_modes(modes):
    problem = Real(modes, 2)
    problem.check(problem.one_shot(n_modes=None))
    problem = Real(modes, 1)
    problem.check(problem.one_shot(n_modes=None, out=np.empty_like(problem.exact)))


@pytest.mark.parametrize("modes", [(14,), (6, 9), (3, 4, 5)])
@pytest.mark.parametrize("counts", [(40, 3, 17), (3, 30_001, 17, 21_000)])  # large sets are sorted
def test_a_ragged_batch(counts, modes):
    sets = [Real(modes, points=count) for count in counts]
    plan = nufftd.Plan(1, modes, len(counts), **sets[0].options)
    points = np.concatenate([one.points for one in sets], axis=1)
    plan.setpts(*points, offsets=np.cumsum([0, *counts]))
    f = plan.execute(np.concatenate([one.data for one in sets]))
    assert_close(f, np.array([one.exact for one in sets]), 1e-10)
    c = plan.execute_adjoint([one.adjoint[0] for one in sets])
    assert_close(c, np.concatenate([one.adjoint[1] for one in sets]), 1e-10)


X = np.arange(3.0)
MISTAKES = [
    (TypeError, "c is complex128", lambda: nufftd.nufft1d1(X, X + 0j, 4, real=True)),
    (TypeError, "data is complex128", lambda: Real((4,), points=3).plan().execute(X + 0j)),
    (TypeError, "out is complex128", lambda: nufftd.nufft1d2(X, X, X + 0j, real=True)),
    (ValueError, "f has .* must have 4", lambda: nufftd.nufft1d2(X, X, real=True, n_modes=6)),
    (ValueError, "f has .* must have 6", lambda: nufftd.nufft1d2(X, X, n_modes=6)),
    (TypeError, "'real'", lambda: nufftd.nufft1d3(X, X, X, real=True)),
    (TypeError, "'real'", lambda: nufftd.fftn(X, real=True)),
    (ValueError, "real", lambda: nufftd.Plan(3, 1, real=True)),
    (ValueError, "real", lambda: nufftd.nufft1d1(X, X, 32, real=True, spreadinterponly=1)),
    (ValueError, "real", lambda: Real((4,), 2, points=3).plan().solve(X)),
    (ValueError, "real", lambda: Real((4,), 2, points=3).plan().normal(X)),
]


@pytest.mark.parametrize(("error", "message", "mistake"), MISTAKES)
def test_mistake_is_named(error, message, mistake):
    with pytest.raises(error, match=message):
        mistake()
