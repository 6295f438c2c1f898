"""Signals, the GIL and fork."""

import itertools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import nufftd
import numpy as np
import pytest
from problems import Problem


@pytest.mark.parametrize("planned", [False, True])
def test_ctrl_c_interrupts_a_wait_that_holds_no_gil(daemon, planned, monkeypatch):
    """The daemon is stopped until the handler runs, and another thread sends the signal."""
    monkeypatch.setenv("NUFFT_TIMEOUT", "100000")
    problem = Problem()
    plan = problem.plan(server=daemon.endpoint)

    def call():
        return plan.execute(problem.data) if planned else problem.one_shot(server=daemon.endpoint)

    def interrupt(*_):
        daemon.process.send_signal(signal.SIGCONT)
        raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGINT, interrupt)
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        call()
    signal.signal(signal.SIGINT, earlier)
    problem.check(call())


def test_a_handler_interrupts_the_embedded_engine(monkeypatch):
    """The whole stack would take many seconds; the handler stops it after its first result."""
    monkeypatch.setenv("NUFFT_DEVICE", "cpu")
    x = np.linspace(0, 100, 3000)
    out = np.full((1000, len(x)), np.nan, complex)

    def stop_once_started(*_):
        if not np.isnan(out[0, 0]):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

    earlier = signal.signal(signal.SIGALRM, stop_once_started)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    with pytest.raises(TimeoutError):
        nufftd.nufft1d3(x, np.ones(out.shape), 200 * x, out=out)
    signal.signal(signal.SIGALRM, earlier)
    assert np.isnan(out[-1, 0])


def test_a_handler_cannot_use_the_plan_that_it_interrupts(daemon, monkeypatch):
    monkeypatch.setenv("NUFFT_TIMEOUT", "100000")
    problem = Problem()
    plan = problem.plan(server=daemon.endpoint)

    def close(*_):
        daemon.process.send_signal(signal.SIGCONT)
        plan.close()

    earlier = signal.signal(signal.SIGUSR1, close)
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitpid(daemon.process.pid, os.WUNTRACED)
    with pytest.raises(nufftd.StateError, match="signal handler"):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGUSR1]).start()
        plan.execute(problem.data)
    signal.signal(signal.SIGUSR1, earlier)
    problem.check(plan.execute(problem.data))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("embedded", [True, False])
def test_fork(daemon, embedded, monkeypatch):
    monkeypatch.setenv("NUFFT_DEVICE", "cpu")
    server = "embedded" if embedded else daemon.endpoint
    problem = Problem(2, points=50_000)
    plan = problem.plan(server=server)

    def child():
        problem.check(problem.one_shot(server=server))
        plan.setpts(*problem.points)
        problem.check(plan.execute(problem.data))
        plan.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    problem.check(plan.execute(problem.data))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_while_other_threads_work(monkeypatch):
    """Two threads hand the plan to each other, and a third keeps the engine's cache busy."""
    monkeypatch.setenv("NUFFT_DEVICE", "cpu")
    problem = Problem(points=2000)
    plan, done = problem.plan(), threading.Event()
    sizes = itertools.cycle(range(10, 3000, 7))

    def use_plan():
        plan.setpts(*problem.points)
        return plan.execute(problem.data)

    def make_plans():
        nufftd.nufft1d1(*problem.points, problem.data, next(sizes))

    def repeat(action):
        while not done.is_set():
            action()

    def child():
        signal.alarm(60)
        problem.check(use_plan())
        plan.close()

    with ThreadPoolExecutor(3) as pool:
        loops = [pool.submit(repeat, action) for action in (use_plan, use_plan, make_plans)]
        try:
            for _ in range(100):
                process = multiprocessing.get_context("fork").Process(target=child)
                process.start()
                process.join()
                assert process.exitcode == 0
        finally:
            done.set()
    for loop in loops:
        loop.result()
