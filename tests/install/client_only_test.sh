#!/usr/bin/env bash
# client_only_test.sh BUILD_FOLDER PYTHON
# Makes the client-only build, and runs its command and its Python package through the daemon of the full build.
set -euxo pipefail

scratch=$(mktemp -d /tmp/nufft-test-XXXXXX)
export NUFFT_SERVER=ipc://$scratch/socket
"$1/bin/nufftd" --listen "$NUFFT_SERVER" --device cpu &
daemon=$!
trap 'kill "$daemon"; wait; rm -rf "$scratch"' EXIT

cmake -S "$(dirname "$0")/../.." -B "$scratch/build" -DNUFFT_CLIENT_ONLY=ON -DNUFFT_WERROR=ON \
  -DNUFFT_PYTHON=ON  -DCMAKE_BUILD_TYPE=Debug
cmake --build "$scratch/build" --parallel 2
cmake --install "$scratch/build" --prefix "$scratch/client"

if grep -iE '^[a-z_]*(fftw|cuda|openmp|systemd)' "$scratch/build/CMakeCache.txt"; then
  exit 1
fi
nm -Du "$scratch/client/bin/nufft" "$scratch/client/lib/libnufft.so" \
  "$scratch/build/python/nufftd/_native.abi3.so" >"$scratch/imports"
grep zmq_connect "$scratch/imports"
if grep -E 'dl_iterate_phdr|epoll|eventfd|signalfd|memfd|prctl|sched_|tdestroy' "$scratch/imports" ||
  grep -E 'xattr|fallocate|getrandom|madvise|basename|_np\b' "$scratch/imports"; then
  exit 1
fi

"$scratch/client/bin/nufft" demo --count 1000
("$scratch/client/bin/nufft" demo --server embedded 2>&1 || true) | grep 'only a client'

cd "$scratch"
PYTHONPATH=build/python "$2" -B - <<'END'
import os, subprocess, numpy as np, nufftd
exact = np.exp(0.5j * np.arange(-2, 3))
assert abs(nufftd.nufft1d1([0.5], [1], 5, eps=1e-9) - exact).max() < 1e-8
with nufftd.Plan(1, (5,), eps=1e-9) as plan:
    plan.setpts(np.array([0.5]))
    assert abs(plan.execute(np.array([1j])) - 1j * exact).max() < 1e-8

# An output that exists is overwritten in place, and so keeps its mode.
np.save("x", [0.5])
np.save("f", np.zeros(100))
os.chmod("f.npy", 0o604)
subprocess.run("client/bin/nufft type1 -p x.npy -m 5 x.npy -o f.npy".split(), check=True)
assert abs(np.load("f.npy") - exact / 2).max() < 1e-6 and os.stat("f.npy").st_mode & 0o777 == 0o604
END
if PYTHONPATH=build/python "$2" -B -c 'import nufftd._programs as p; p.nufftd()' 2>said; then exit 1; fi
grep 'the client alone' said
