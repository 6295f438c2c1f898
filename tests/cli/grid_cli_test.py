"""The `nufft` commands for regular grids, through a real daemon. Takes cli_test.py's arguments."""

import functools
import sys
import unittest

import numpy as np
from cli_test import UNITTEST_ARGUMENTS, CommandTest, private_daemon


class Grids(CommandTest):
    def assert_both_ways(self, line, given, exact, tol=1e-13):
        self.save("a", given)
        result = self.save("b", self.transform(f"{line} a.npy"))
        self.assertEqual(result.dtype, exact.dtype)
        self.assert_within(result, exact, tol)
        self.assert_within(self.transform(f"{line} --inverse b.npy"), given, tol)

    def test_ffts(self):
        a = self.values("a", 4, 5, 6)
        self.assert_both_ways("fft", a, np.fft.fftn(a))
        self.assert_both_ways("fft --dim 1", np.asfortranarray(a), np.fft.fft(a))
        self.assert_both_ways("fft --precision single", a, np.fft.fftn(a).astype("F"), 1e-6)
        self.assert_both_ways("rfft --dim 2", a.real.astype(">f8"), np.fft.rfft2(a.real))
        self.assert_both_ways("rfft", a.real.astype("f"), np.fft.rfftn(a.real).astype("F"), 1e-6)

    def test_field_of_odd_length(self):
        field = self.points("a", 4, 6, 5, 3)
        spectrum = self.save("b", self.transform("rfft --components a.npy"))
        self.assert_within(spectrum, np.fft.rfftn(field, axes=(0, 1, 2)), 1e-13)
        again = self.transform("rfft --components --inverse --length 5 b.npy")
        self.assert_within(again, field, 1e-13)

    def test_a_field_of_one_component(self):
        field = self.points("a", 4, 6, 1)
        spectrum = self.transform("rfft --components a.npy")
        self.assert_within(spectrum, np.fft.rfftn(field, axes=(0, 1)), 1e-13)

    def test_half_precision_gives_a_single_precision_fft(self):
        a = self.points("a", 6).astype(np.float16)
        self.assert_both_ways("fft", a, np.fft.fft(a.astype(float)).astype("F"), 1e-6)

    def test_butterflies(self):
        a, matrices = self.random.integers(-9, 9, (3, 8)), self.points("m", 3, 2, 2)
        hadamard = functools.reduce(np.kron, [[[1.0, 1], [1, -1]]] * 3)
        self.assert_both_ways("fwht", a, a @ hadamard, 0)
        self.assert_both_ways("fwht", a.astype(">f2"), (a @ hadamard).astype("e"), 0)
        whole = functools.reduce(np.kron, matrices[::-1])
        self.assert_both_ways("butterfly --matrix m.npy", a, a @ whole.T, 1e-11)
        whole = functools.reduce(np.kron, [[[1, 2], [-0.5, 3]]] * 3)
        self.assert_both_ways("butterfly --matrix 1,2,-0.5,3", a, a @ whole.T)
        z = self.values("z", 3, 8)
        self.assert_both_ways("fwht", np.asfortranarray(z), z @ hadamard)
        line = "butterfly --matrix 1,2,-0.5,3"
        self.assert_both_ways(line, z.astype("F"), (z @ whole.T).astype("F"), 1e-5)

    def test_integers(self):
        a = np.array([1, 2, 4, 8])
        self.assert_both_ways("zeta", a, np.uint32([1, 3, 5, 15]), 0)
        self.assert_both_ways("zeta --superset", a, np.uint32([15, 10, 12, 8]), 0)
        self.assert_both_ways("ntt --modulus 17", a, np.uint64([15, 4, 12, 7]), 0)
        line = "ntt --modulus 17 --root 4 --bit-reversed"
        self.assert_both_ways(line, a, np.uint64([15, 12, 7, 4]), 0)
        self.save("a", np.uint32([0, 1]))
        self.assertEqual(self.transform("ntt a.npy").tolist(), [1, 998244352])
        line = "ntt --modulus 0xffffffff00000001 a.npy"
        self.assertEqual(self.transform(line).tolist(), [1, 2**64 - 2**32])

    def test_refusals(self):
        self.save("n", np.array([1, 20, 3, 4]))
        self.save("minus", np.array([1, -2], np.int8))
        self.save("m", [np.eye(2), [[1, 2], [2, 4]]])
        self.save("big", np.zeros((2, 2, 2, 2)))
        for line, words, status in [
            ("rfft c.npy", "c.npy is complex", 1),
            ("fft big.npy", "choose them with --dim", 1),
            ("fft --dim 2 c.npy", "too few axes", 1),
            ("rfft --inverse --length 9 c.npy", "comes from 78 or 79 points", 1),
            ("zeta x.npy", "x.npy is float64, but must be of an integer type", 1),
            ("zeta minus.npy", "negative", 1),
            ("ntt --modulus 17 n.npy", "n.npy[1] is unreduced", 1),
            ("ntt --modulus 33 n.npy", "composite", 1),
            ("butterfly --matrix 1,2,2,4 --inverse n.npy", "singular", 1),
            ("butterfly --matrix m.npy --inverse n.npy", "m.npy[1] is [[1, 2], [2, 4]]", 1),
            ("butterfly --matrix x.npy n.npy", "of shape (2, 2)", 1),
            ("butterfly --matrix 1,2,3 n.npy", "--matrix must be four numbers", 2),
            ("butterfly n.npy", "--matrix is needed", 2),
            ("ntt --modulus -17 n.npy", "--modulus must be", 2),
            ("rfft --length 4 n.npy", "needs --inverse", 2),
            ("fft --tol 1e-3 c.npy", "does not apply to fft", 2),
        ]:
            self.assert_refused(f"{line} -o out.npy", words, status)
        self.assert_refused("fft c.npy -o c.npy", "would be lost")


if __name__ == "__main__":
    with private_daemon():
        unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], verbosity=2)
