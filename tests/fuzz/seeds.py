"""Writes valid inputs for the fuzzers to start from, under the folder that is its argument."""

import sys
from pathlib import Path

import msgpack
import numpy as np

HANDLE = {"epoch": 1, "handle": 2}
SHAPE = {"type": 1, "dim": 1, "tol": 1e-9, "modes": [8], "points": 3, "precision": "double"}
X, C = ({"name": n, "type": t, "shape": [3]} for n, t in (("x", "float64"), ("c", "complex128")))
JOB = {"operator": "nufft", "parameters": SHAPE}
MESSAGES = {
    "run": {**JOB, "arrays": [X, C], "places": [{"name": "f", "segment": 1, "offset": 64}]},
    "bind": {**JOB, "arrays": [X], "alone": 1},
    "apply": {**JOB, **HANDLE, "arrays": [C]},
    "release": HANDLE,
    "share": {"segment": 3},
    "evict": {"client": 4},
    "chunk": {"array": "x", "offset": 0, "bytes": 24},
    "credit": {"bytes": 24},
    "progress": {"fraction": 0.5},
    "done": {"status": 6, "message": "full", "retry": 1, "figures": {}, "entry": {}},
}
SOLVE = {"type": 2, "action": "solve", "weighted": True, "coils": 1, "iterations": 5, "rtol": 0.1}
GRID = {"type": "uint64", "shape": [4], "batch": 2, "inverse": True}
GRIDS = {
    "fft": {**GRID, "type": "float32", "shape": [2, 3, 4], "real": True, "components": 3},
    "butterfly": {**GRID, "type": "float64", "kind": "matrix", "matrix_count": 2},
    "ntt": {**GRID, "modulus": 17, "root": 4, "bit_reversed": True},
}

requests, files = (Path(sys.argv[1], name) for name in ("request", "npy"))
for folder in (requests, files):
    folder.mkdir(parents=True, exist_ok=True)
grid_runs = [("run", {"operator": name, "parameters": keys}) for name, keys in GRIDS.items()]
solve = ("run", {**JOB, "parameters": {**SHAPE, **SOLVE}})
for number, (kind, keys) in enumerate([*MESSAGES.items(), *grid_runs, solve]):
    header = {"version": 1, "id": 1, "kind": kind, "session": "0" * 32, **keys}
    (requests / str(number)).write_bytes(msgpack.packb(header))
for number, dtype in enumerate(("?", "i1", ">u8", "<f2", ">f4", "<f8", "<c8", ">c16")):
    array = np.arange(6).reshape(2, 3).astype(dtype, order="CF"[number % 2])
    with open(files / str(number), "wb") as file:
        np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
