"""run, describe and bind; the parts of errors; and arrays that are known only through DLPack."""

import pickle

import nufftd
import numpy as np
import pytest
from nufftd import ArraySpec
from problems import Foreign, Problem, assert_close, random_values

X, C = np.arange(3.0), np.ones(3, complex)


def test_run_makes_or_fills_its_outputs(daemon):
    a, out = random_values(4, 6), np.zeros((6, 4), complex).T
    assert_close(nufftd.run("fft", {"input": a})["output"], np.fft.fftn(a), 1e-14)
    settings = {"inverse": True, "normalize": np.True_, "dim": np.int8(1)}
    results = nufftd.run(
        "fft", {"input": a.tolist(), "output": out}, server=daemon.endpoint, **settings
    )
    assert results["output"] is out and daemon.jobs_done() == 1
    assert_close(out, np.fft.ifft(a), 1e-14)


def test_describe_needs_no_data_and_reaches_no_server(monkeypatch):
    monkeypatch.setenv("NUFFT_SERVER", "ipc:///absent/socket")
    arrays = {"x": ArraySpec((10**9,), "float32"), "c": ArraySpec((2, 3, 10**9), np.float16)}
    assert nufftd.describe("nufft", arrays, type=1, tol=1e-3, modes=np.array([9]), real=True) == {
        "x": ((10**9,), "float32", False),
        "c": ((2, 3, 10**9), "float32", False),
        "f": ((2, 3, 5), "complex64", True),
    }
    with pytest.raises(TypeError, match="input is needed"):
        nufftd.run("fft", {"input": ArraySpec((4,), complex)})


def test_what_is_bound_is_applied_changed_and_closed():
    problem, weights = Problem(2, 2, points=300), np.arange(300.0)
    points = dict(zip("yx", problem.points, strict=True))
    settings = {"type": 2, "sign": -1, "tol": problem.eps, "modes": problem.modes[::-1]}
    with nufftd.bind("nufft", points, **settings) as bound:
        assert bound.describe({"f": ArraySpec((5, 12, 7), complex)})["c"].shape == (5, 300)
        problem.check(bound.apply({"f": problem.data})["c"])
        assert bound.apply({"weights": weights}, action="weigh") == {}
        exact = problem.matrix.conj().T @ (weights * problem.exact)
        normal = bound.apply({"f": problem.data}, action="normal")["g"]
        assert_close(normal.ravel(), exact, problem.eps)
        with pytest.warns(nufftd.ConvergenceWarning):
            assert bound.apply({"c": problem.exact}, action="solve", iterations=2)["report"][1] == 2
        with pytest.raises(TypeError, match="f is needed"):
            bound.apply({})
    with pytest.raises(nufftd.StateError, match="closed"):
        bound.apply({"f": problem.data})


def plan_of(*arguments):
    plan = nufftd.Plan(*arguments)
    plan.setpts(*[X] * plan.dim)
    return plan


PARTS = [
    (lambda: nufftd.nufft3d1([0, np.nan, 1], X, X, C, 4), "x", 1, None),
    (lambda: nufftd.nufft2d1(X, [0, 1, 1e20], C, 4), "y", 2, 1e16 / 4),
    (lambda: nufftd.nufft1d3([1e-300], [1], [1e300]), "x", None, 1e286),
    (lambda: nufftd.nufft2d3(X, X, C, [0, 1, np.inf], X), "s", 2, None),
    (lambda: nufftd.nufft2d1(X, X[:2], C, 4), "y", None, 3),
    (lambda: nufftd.nufft3d1(X, X, X, C, (2**31, 4, 4)), "n_modes", 0, 2**30),
    (lambda: nufftd.nufft1d1(X, C, 4, eps=-1), "eps", None, 0),
    (lambda: nufftd.nufft1d1(X, C, 4, eps="1"), "eps", None, None),
    (lambda: nufftd.nufft1d1(X, C, out=np.ones(4, np.int16)), "out", None, None),
    (lambda: nufftd.nufft1d1(X, C, out=np.ones(4, ">c16")), "out", None, None),
    (lambda: nufftd.Plan(1, 4, 0), "n_trans", None, 1),
    (lambda: plan_of(2, (4, 5)).execute(np.ones((5, 4))), "data", None, 4),
    (lambda: plan_of(2, 4).solve([1, np.nan, 1]), "data", 1, None),
    (lambda: nufftd.ntt([1, 17], 17), "a", 1, 17),
    (lambda: nufftd.butterfly(X[:2], np.ones((3, 2))), "matrix", None, 3),
    (
        lambda: nufftd.fftn(np.ones((2, 3, 4)), axes=[0], out=np.ones((2, 4, 3), "D")),
        "out",
        None,
        None,
    ),
    (lambda: nufftd.run("fft", {"input": X}, dim=4), "dim", None, 3),
    (lambda: nufftd.run("fft", {"input": X}, dim=object()), "dim", None, None),
    (lambda: nufftd.run("fft", {"input": X, "z": X}), "z", None, None),
    (lambda: nufftd.run("dct", {"input": X}), None, None, None),
    (lambda: nufftd.fftn(X, server="ipc:///absent/socket"), None, None, None),
]


@pytest.mark.parametrize(("mistake", "argument", "index", "limit"), PARTS)
def test_an_error_has_its_parts_in_the_callers_terms(mistake, argument, index, limit):
    with pytest.raises(nufftd.Error) as caught:
        mistake()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (caught.type, str(caught.value))
    assert (copy.argument, copy.index, copy.limit) == (argument, index, limit)
    assert not argument or str(copy).startswith(
        argument + (" " if index is None else f"[{index}] ")
    )


def test_a_warning_has_its_parts():
    with pytest.warns(nufftd.ToleranceWarning, match="^eps is 1e-20") as caught:
        nufftd.nufft1d1(X, C, 4, eps=1e-20)
    assert [(entry.message.argument, entry.message.limit) for entry in caught] == [("eps", 1e-13)]


@pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, lambda a: np.repeat(a, 2, -1)[..., ::2]]
)
def test_any_producer_of_dlpack(layout):
    problem = Problem(2, 2, stack=(2,))
    problem.check(problem.one_shot(lambda array: Foreign(layout(array))))
    out = np.zeros_like(problem.exact)
    wrapped = Foreign(out)
    assert problem.plan(Foreign).execute(Foreign(layout(problem.data)), wrapped) is wrapped
    problem.check(out)


def test_a_producers_arrays_are_converted_or_refused():
    assert nufftd.ntt(Foreign(np.int16([1, 2]))).tolist() == [3, 998244352]
    assert_close(nufftd.fftn(Foreign(X), [4]), np.fft.fft(X, 4), 1e-15)
    with pytest.raises(nufftd.ArgumentError, match=r"x\[0\] is 9007199254740993"):
        nufftd.nufft1d3(Foreign(np.array([2**53 + 1])), [1], [0])
    with pytest.raises(nufftd.ArgumentError, match="out has strides"):
        nufftd.fftn(X, out=Foreign(np.zeros(6, complex)[::2]))


@pytest.mark.parametrize("function", [nufftd.nufft2d1, nufftd.irfftn, nufftd.ntt, nufftd.run])
def test_functions_are_pickled_by_name(function):
    assert pickle.loads(pickle.dumps(function)) is function


def test_a_producer_on_a_gpu_is_told_our_stream():
    """Some producers wait for no stream unless they are told one."""
    streams = []

    class OnGpu(Foreign):
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, stream=None):
            streams.append(stream)
            return super().__dlpack__()

    assert nufftd.fwht(OnGpu(X[:2])).tolist() == [1, -1] and streams == [1]
