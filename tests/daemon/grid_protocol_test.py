"""The operators for regular grids, as docs/protocol.md describes them."""

import unittest

from harness import ARGUMENT, PROTOCOL, SIZE, Case

# isort: split
import numpy as np


class Grids(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.client = self.connect()

    def run_job(self, operator, parameters, **inputs):
        return self.client.job("run", parameters, inputs, operator=operator)[1]["output"]

    def test_each_operator(self):
        field = np.random.default_rng(1).normal(size=(2, 4, 5, 6, 3))
        parameters = {"type": "float64", "shape": [4, 5, 6], "batch": 2, "components": 3}
        spectrum = self.run_job("fft", {**parameters, "real": True}, input=field)
        np.testing.assert_allclose(spectrum, np.fft.rfftn(field, axes=(1, 2, 3)), atol=1e-12)

        parameters = {"type": "float16", "shape": [2], "kind": "matrix"}
        inputs = {"input": np.float16([1, 10]), "matrices": np.array([[1.0, 2], [3, 4]])}
        self.assertEqual(self.run_job("butterfly", parameters, **inputs).tolist(), [[21, 43]])

        prime = 2**64 - 2**32 + 1
        parameters = {"type": "uint64", "shape": [2], "modulus": prime}
        result = self.run_job("ntt", parameters, input=np.uint64([1, 2]))
        self.assertEqual(result.tolist(), [[3, prime - 1]])

    def test_refusals(self):
        for status, cause, kind, changes in (
            (ARGUMENT, "nothing to bind", "bind", {}),
            (PROTOCOL, "an integer from 0", "run", {"modulus": -17}),
            (ARGUMENT, "composite", "run", {"modulus": 21}),
            (ARGUMENT, "unreduced", "run", {"modulus": 5}),
            (ARGUMENT, "takes uint32 or uint64", "run", {"type": "complex64"}),
            (SIZE, "input is declared as uint32", "run", {"batch": 2}),
        ):
            job = (kind, {"type": "uint32", "shape": [2], **changes}, {"input": np.uint32([1, 7])})
            self.assert_refused(status, cause, self.client.job, *job, operator="ntt")


if __name__ == "__main__":
    unittest.main()
