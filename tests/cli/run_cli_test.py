"""`nufft run` and `--describe`, through a real daemon. Takes cli_test.py's arguments."""

import sys
import unittest
from pathlib import Path

import numpy as np
from cli_test import UNITTEST_ARGUMENTS, CommandTest, direct_sum, mode_numbers, private_daemon, run


class Run(CommandTest):
    # The job's x goes with the last axis of the modes.
    JOB = "run nufft tol=1e-11 modes=5,8 x=@last.npy y=@first.npy c=@c.npy"

    def setUp(self):
        super().setUp()
        self.save("first", self.x[:, 0])
        self.save("last", self.x[:, 1])

    def test_a_transform(self):
        self.assert_within(self.transform(f"{self.JOB} type=1"), self.f, 1e-10)
        self.output(f"{self.JOB} type=2 adjoint=true sign=-1 -o f=named.npy")
        self.assert_within(np.load("named.npy"), self.f, 1e-10)
        self.output(f"{self.JOB} type=1 -o ./sign=1.npy")
        self.assert_within(np.load("sign=1.npy"), self.f, 1e-10)

    def test_the_other_operators(self):
        a = self.values("a", 4, 6)
        self.assert_within(self.transform("run fft dim=1 input=@a.npy"), np.fft.fft(a), 1e-13)
        self.save("a", [1, 2, 4, 8])
        for job, exact in [
            ("butterfly kind=hadamard", [15, -5, -9, 3]),
            ("ntt modulus=17", [15, 4, 12, 7]),
        ]:
            self.assertEqual(self.transform(f"run {job} input=@a.npy").tolist(), exact)

    def test_several_outputs(self):
        f = self.values("f", 2, 3)
        self.save("c", direct_sum(mode_numbers((2, 3)), f, self.x, 1))
        line = f"{self.JOB.replace('5,8', '3,2')} type=2 action=solve -o report=r.npy -o g.npy"
        self.output(line)
        self.assert_within(np.load("g.npy"), f, 1e-8)
        self.assertEqual(np.load("r.npy")[0], 0)
        self.assertEqual(run(f"{line} iterations=2").returncode, 3)
        self.assertEqual(np.load("r.npy")[1], 2)
        # One that cannot be written keeps the others as they were.
        self.assert_refused(line.replace("r.npy", "/dev/full"), "No space left")
        self.assert_refused(line.replace("r.npy", "g.npy"), "named for two outputs")
        self.assert_refused(line.replace("r.npy", "./g.npy"), "named for two outputs")

    def test_describing_needs_no_arrays_and_no_server(self):
        line = "run nufft type=1 tol=1e-6 modes=6 points=9 real=true precision=single vectors=2"
        self.assertEqual(
            self.output(f"{line} --describe --server ipc://absent"),
            "input x float32 (9,)\ninput c float32 (2, 9)\noutput f complex64 (2, 4)\n",
        )
        self.points("x", 4, 10, 2)
        self.values("f", 3, 8, 5)
        described = self.output("type2 -p x.npy f.npy --describe -o out.npy")
        self.assertEqual(described, "output c complex128 (3, 4, 10)\n")
        self.assertFalse(Path("out.npy").exists())

    def test_coordinates_are_rounded_only_on_request(self):
        line = f"{self.JOB.replace('1e-11', '1e-5')} type=1"
        self.assert_refused(f"{line} precision=single -o out.npy", "with --precision single")
        self.assert_within(self.transform(f"{line} --precision single"), self.f, 1e-4)
        x = self.x.astype(np.float32).astype(float)
        self.save("first", x[:, 0])
        self.save("last", x[:, 1])
        result = self.transform(f"{line} precision=single")
        self.assertEqual(result.dtype, np.complex64)
        self.assert_within(result, direct_sum(x, self.c, mode_numbers((8, 5)), 1), 1e-4)

    def test_refusals(self):
        self.save("half", np.ones(4, np.float16))
        self.save("large", np.full(4, 1e6))
        self.save("holed", np.where(np.arange(40) == 17, np.inf, 0))
        job = f"{self.JOB} type=1"
        for line, words, status in [
            ("run", "the operator's name is missing", 2),
            ("run dct", 'no operator "dct"', 2),
            (f"{job} fast", "'fast' is not NAME=VALUE", 2),
            (f"{job} fast=true", 'no parameter "fast"', 2),
            (f"{job} sign=up", 'sign is "up"', 2),
            (f"{job} sign=", 'sign is ""', 2),
            (f"{job} type=2", "type is given twice", 2),
            (f"{job} c=@c.npy", "c is given twice", 2),
            (f"{job} w=@c.npy", "w is not an array of this job", 2),
            (f"{job} --tol 1e-3", "--tol does not apply to run", 2),
            (f"{job} -o g=g.npy", "g=g.npy names no output", 2),
            (f"{job}{' sign=1' * 70}", "too many settings", 2),
            (f"run fft{' input=@c.npy' * 17}", "one file too many", 1),
            (job.replace(" c=@c.npy", ""), "c=@FILE is needed", 2),
            ("run fft input=@c.npy output=@c.npy", "output is an output", 2),
            (job.replace("first", "holed"), "holed.npy[17] is inf", 1),
            (job.replace("c.npy", "half.npy"), "half.npy, of shape (4,), has the wrong shape", 1),
            ("run fft input=@half.npy", "complex32, which a .npy file cannot hold", 1),
            ("run butterfly kind=hadamard type=float16 input=@large.npy", "half precision", 1),
        ]:
            self.assert_refused(f"{line} -o out.npy", words, status)
        self.assert_refused(job, "--output is needed", 2)


if __name__ == "__main__":
    with private_daemon():
        unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], verbosity=2)
