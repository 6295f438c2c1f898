"""Plans: results, misuse and lifetime."""

import copy
import json
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import nufftd
import numpy as np
import pytest
from problems import EVERY_TRANSFORM, Problem, assert_close, random_values


@pytest.mark.parametrize("stack", [(), (3,)])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize(("dim", "kind"), EVERY_TRANSFORM)
def test_both_directions(dim, kind, dtype, stack):
    problem = Problem(dim, kind, dtype, stack)
    plan = problem.plan()
    problem.check(plan.execute(problem.data))
    data = random_values(*problem.exact.shape, dtype=dtype)
    out = np.empty_like(problem.data)
    assert plan.execute_adjoint(data, out) is out
    assert_close(out, problem.apply(problem.matrix.conj().T, data, problem.shapes[0]), problem.eps)


def test_points_are_copied_and_can_be_replaced():
    first, second = Problem(2), Problem(2, points=33)
    plan = first.plan()
    first.points[0][:] = 0
    first.check(plan.execute(first.data))
    plan.setpts(*second.points)
    second.check(plan.execute(second.data))


def test_misuse():
    plan = nufftd.Plan(1, (4, 4), n_trans=2, dtype="complex64")
    x = np.ones(3, np.float32)
    with pytest.raises(nufftd.StateError, match="no points"):
        plan.execute(x)
    with pytest.raises(TypeError, match="y is None"):
        plan.setpts(x)
    with pytest.raises(ValueError, match="takes no z"):
        plan.setpts(x, x, x)
    with pytest.raises(TypeError, match=r"y\[0\] is 0.1, which float32 cannot hold"):
        plan.setpts(x, np.full(3, 0.1))
    plan.setpts(x, [1, 2.0, 3])
    with pytest.raises(ValueError, match="stack of 1, but must be one of 2"):
        plan.execute(x)
    with pytest.raises(TypeError, match="copied"):
        copy.copy(plan)
    with pytest.raises(ValueError, match=r"y\[0\]"):
        plan.setpts(x, x * np.inf)
    with pytest.raises(nufftd.StateError, match="no points"):
        plan.execute([x, x])


@pytest.mark.parametrize(
    ("message", "arguments"),
    [("type is 4", (4, 8)), ("dim is 4", (3, 4)), ("dim is 4", (1, (2,) * 4)), ("is 0", (1, 8, 0))],
)
def test_bad_parameters(message, arguments):
    with pytest.raises(ValueError, match=message):
        nufftd.Plan(*arguments)


def test_tolerance_warning_comes_once():
    with pytest.warns(nufftd.ToleranceWarning):
        plan = nufftd.Plan(1, 4, eps=1e-20)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        plan.setpts([0])
        assert_close(plan.execute([1]), np.ones(4), 1e-13)


def await_handles(daemon, count):
    command = [daemon.process.args[0].with_name("nufft"), "status", "--json"]
    deadline = time.monotonic() + 60
    while (
        json.loads(subprocess.check_output([*command, "--server", daemon.endpoint]))["handles"]
        != count
    ):
        assert time.monotonic() < deadline


def test_plans_are_freed(daemon):
    problem = Problem()
    dropped = problem.plan(server=daemon.endpoint)
    with problem.plan(server=daemon.endpoint) as closed:
        await_handles(daemon, 2)
    await_handles(daemon, 1)
    del dropped
    await_handles(daemon, 0)
    closed.close()
    with pytest.raises(nufftd.StateError, match="closed"):
        closed.execute(problem.data)


def test_restarted_daemon_asks_for_the_points(daemon):
    problem = Problem()
    plan = problem.plan(server=daemon.endpoint)
    daemon.kill()
    daemon.start()
    with pytest.raises(nufftd.StateError):
        plan.execute(problem.data)
    plan.setpts(*problem.points)
    problem.check(plan.execute(problem.data))


def test_threads_share_a_plan():
    problem = Problem(2)
    plan = problem.plan()

    def use(_):
        plan.setpts(*problem.points)
        problem.check(plan.execute(problem.data))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(200)))


@pytest.mark.parametrize("name", ["type", "dim", "n_modes", "n_trans", "dtype", "real"])
def test_attributes_are_read_only(name):
    plan = nufftd.Plan(1, (4, 6), 2)
    with pytest.raises(AttributeError):
        setattr(plan, name, getattr(plan, name))
    assert (plan.type, plan.dim, plan.n_modes, plan.n_trans, plan.dtype) == (1, 2, (4, 6), 2, "D")


def test_no_buffer_is_sized_by_what_a_user_can_change():
    problem, modes = Problem(stack=(2,)), np.array([12])
    plan = nufftd.Plan(1, modes, 2, problem.eps)
    plan.setpts(*problem.points)
    modes[0] = plan._n_trans = 1
    plan._n_modes, plan._dtype, plan._real = (1,), np.dtype("F"), True
    problem.check(plan.execute(problem.data))
    with pytest.raises(nufftd.ArgumentError, match="out has the wrong shape"):
        plan.execute(problem.data, np.empty((1, 1), complex))
