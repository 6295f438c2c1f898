"""Coordinates are used exactly, or refused with the remedy."""

import nufftd
import numpy as np
import pytest
from problems import NANOSECONDS, SECONDS, assert_close

FINE = 1 + np.finfo(np.longdouble).eps
TOO_FINE_FOR_DOUBLE = {
    "int64": NANOSECONDS,
    "negative": -NANOSECONDS,
    "uint64": NANOSECONDS.astype(np.uint64),
    "big-endian": NANOSECONDS.astype(">i8"),
    "largest int64": np.array([0, 2**63 - 1]),
    "largest uint64": np.array([0, 2**64 - 1], np.uint64),
    "long double": np.array([1, FINE]),
    "past the range": np.array([1, np.finfo(np.longdouble).max]),
    "list": NANOSECONDS.tolist(),
    "list with a float": [0.5, 2**53 + 1],
    "list on both sides of 2^63": [-1, 2**63 + 1],
    "range": range(2**53, 2**53 + 2),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("times", TOO_FINE_FOR_DOUBLE.values(), ids=TOO_FINE_FOR_DOUBLE)
def test_what_a_double_would_round_is_refused(times):
    ones = np.ones(2)
    for name, call in [
        ("x", lambda: nufftd.nufft1d3(times, ones, [0])),
        ("t", lambda: nufftd.nufft2d3([0], [0], [1], ones, times)),
        ("y", lambda: nufftd.nufft2d1(ones, times, ones, 4)),
        ("s", lambda: nufftd.Plan(3, 1).setpts(ones, s=times)),
        ("x", lambda: nufftd.bind("nufft", {"x": times}, type=2, tol=1e-6, modes=4)),
    ]:
        with pytest.raises(TypeError, match="float64 cannot hold exactly; subtract an") as caught:
            call()
        assert (caught.value.argument, caught.value.index) == (name, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "times",
    [SECONDS, SECONDS.tolist(), SECONDS.astype("d"), SECONDS.astype("i"), [1, 0.1], [1, 1e300]],
)
def test_what_a_single_precision_plan_would_round_is_refused(times):
    with pytest.raises(TypeError, match=r"x\[1\] .* float32 cannot hold exactly; use double"):
        nufftd.Plan(3, 1, dtype="complex64").setpts(times, s=np.float32([0]))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.longdouble, np.float64, list])
@pytest.mark.parametrize(("precision", "start"), [("F", 2**30), ("D", 2**60)])
def test_values_that_survive_are_used(precision, start, dtype):
    times = start + start // 2**20 * np.array([0, 1, 7])
    s = np.array([1, -3]) * 2.0**18 / start
    plan = nufftd.Plan(3, 1, eps=1e-5, dtype=precision)
    plan.setpts(times.tolist() if dtype is list else times.astype(dtype), s=s)
    assert_close(plan.execute([1, 2, 3]), np.exp(1j * np.outer(s, times)) @ [1, 2, 3], 1e-5)


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[s]"])
def test_dates_need_an_origin_and_a_unit(dtype):
    with pytest.raises(TypeError, match=r"\(x - x\[0\]\) / np.timedelta64"):
        nufftd.nufft1d3(SECONDS.astype(dtype), [1, 1], [0])


def test_a_nan_is_named_as_such_and_values_may_round():
    plan = nufftd.Plan(1, 1, dtype="complex64")
    with pytest.raises(nufftd.ArgumentError, match=r"x\[1\] is nan, but must be finite"):
        plan.setpts([1, np.nan])
    plan.setpts([0])
    assert_close(plan.execute(np.longdouble([0.1])), np.array([0.1]), 1e-6)
