"""Ragged batches, as docs/protocol.md describes them."""

import unittest

from harness import ARGUMENT, RANDOM, SIZE, Case, phases, problem

# isort: split
import numpy as np


class Ragged(Case):
    def setUp(self):
        super().setUp()
        self.start("--memory", "256K")
        self.client = self.connect()

    def test_slices_both_ways(self):
        """With carries for the large set, the grids take several slices of this memory."""
        counts = [3000, *RANDOM.integers(0, 3, 299)]
        offsets = np.cumsum([0, *counts]).astype(np.uint64)
        parameters, inputs = problem(int(offsets[-1]), vectors=300, ragged=True, tol=1e-13)
        matrices = np.split(phases(inputs["x"]), offsets[1:-1].astype(int), axis=1)
        sets = np.split(inputs["c"], offsets[1:-1].astype(int))
        f = self.client.job("run", parameters, {**inputs, "offsets": offsets})[1]["f"]
        self.assert_close(f, np.array([a @ c for a, c in zip(matrices, sets, strict=True)]))

        done, _ = self.client.job("bind", parameters, {"x": inputs["x"], "offsets": offsets})
        handle = {"epoch": done["epoch"], "handle": done["handle"]}
        c = self.client.job("apply", {"adjoint": True}, {"f": f}, **handle)[1]["c"]
        exact = [modes @ a.conj() for a, modes in zip(matrices, f, strict=True)]
        self.assert_close(c[0], np.concatenate(exact))
        job = ("apply", {"vectors": 301}, {"c": inputs["c"]})
        self.assert_refused(SIZE, "the points are in 300 sets", self.client.job, *job, **handle)

    def test_bad_offsets(self):
        parameters, inputs = problem(5, vectors=2, ragged=True)
        for status, cause, offsets in (
            (ARGUMENT, r"offsets\[1\] is -1", [0, 2**64 - 1, 5]),
            (ARGUMENT, r"offsets\[2\] is 6", [0, 1, 6]),
            (SIZE, "offsets is declared as", [0, 5]),
        ):
            inputs["offsets"] = np.array(offsets, np.uint64)
            self.assert_refused(status, cause, self.client.job, "run", parameters, inputs)


if __name__ == "__main__":
    unittest.main()
