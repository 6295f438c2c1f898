"""nufft-with-daemon, under the signals of a terminal and of a scheduler."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import nufftd
import pytest

PROGRAM = """
import signal, sys, time
signals = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
import nufftd  # only now, so that the threads of NumPy block them too
print(nufftd.status().server, flush=True)
caught = signal.sigtimedwait(signals, 60).si_signo
if caught == signal.SIGINT:
    time.sleep(0.5)  # for the daemon to stop, if it got the signal too
    nufftd.nufft1d1([0], [1], 4)
print(caught, flush=True)
sys.exit(7)
"""


@pytest.fixture
def script():
    """The running script, and its socket."""
    path = Path(nufftd.__file__).parent / "bin/nufft-with-daemon"
    command = [path, "--device", "cpu", "--", sys.executable, "-B", "-c", PROGRAM]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        socket = Path(process.stdout.readline().strip().removeprefix("ipc://"))
        assert socket.is_socket()
        yield process, socket


def test_ctrl_c_leaves_the_daemon_to_a_command_that_goes_on(script):
    process, socket = script
    os.killpg(process.pid, signal.SIGINT)
    assert process.stdout.read().split() == [str(signal.SIGINT.value)]
    assert process.wait() == 7
    assert not socket.parent.exists()


def test_nothing_outlasts_the_script(script):
    process, socket = script
    process.terminate()
    # The pipe ends when the daemon has gone as well.
    assert process.stdout.read().split() == [str(signal.SIGTERM.value)]
    assert not socket.parent.exists()
