"""The tests of jax_test.py, where JAX's default device is a GPU."""

import pytest

if pytest.importorskip("jax").default_backend() != "gpu":
    pytest.skip("JAX sees no GPU", allow_module_level=True)

from jax_test import *
