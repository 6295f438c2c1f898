#!/usr/bin/env bash
# client_only_test.sh BUILD_FOLDER
# Makes the client-only build, and runs its demo through the daemon of the full build.
set -euxo pipefail

scratch=$(mktemp -d /tmp/nufft-test-XXXXXX)
export NUFFT_SERVER=ipc://$scratch/socket
"$1/bin/nufftd" --listen "$NUFFT_SERVER" --device cpu &
daemon=$!
trap 'kill "$daemon"; wait; rm -rf "$scratch"' EXIT

cmake -S "$(dirname "$0")/../.." -B "$scratch/build" -DNUFFT_CLIENT_ONLY=ON -DNUFFT_WERROR=ON \
  -DCMAKE_BUILD_TYPE=Debug
cmake --build "$scratch/build" --parallel 2
cmake --install "$scratch/build" --prefix "$scratch/client"

if grep -iE '^[a-z_]*(fftw|cuda|openmp|systemd)' "$scratch/build/CMakeCache.txt"; then
  exit 1
fi
nm -Du "$scratch/client/bin/nufft" "$scratch/client/lib/libnufft.so" >"$scratch/imports"
grep zmq_connect "$scratch/imports"
if grep -E 'dl_iterate_phdr|epoll|eventfd|signalfd|memfd|prctl|sched_|tdestroy' "$scratch/imports"; then
  exit 1
fi

"$scratch/client/bin/nufft" demo --count 1000
("$scratch/client/bin/nufft" demo --server embedded 2>&1 || true) | grep 'cannot load the embedded'
