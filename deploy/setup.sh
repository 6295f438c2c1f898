# shellcheck shell=bash
# Installing and building, shared by deploy/quickstart, tests/run and .ci/run, which source it.
# docs/install.md describes NUFFT_CUDA, NUFFT_BUILD_DIR and NUFFT_CMAKE_ARGS.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${NUFFT_BUILD_DIR:-$root/build}")
missing=()

# NVIDIA's installers put the toolkit here, and leave PATH alone.
PATH=$PATH:/usr/local/cuda/bin

step() { printf '\n== %s\n' "$*"; }

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

case ${NUFFT_CUDA:-} in
  '' | ON | OFF) ;;
  *) fail "NUFFT_CUDA is '$NUFFT_CUDA', but must be ON or OFF." ;;
esac

have_nvcc() { command -v "${CUDACXX:-nvcc}" >/dev/null; }
have_gpu() { nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null; }

# require_nvcc REASON
require_nvcc() {
  have_nvcc || fail "$1, but nvcc was not found." \
    "Install the CUDA toolkit, 12.1 or later (https://developer.nvidia.com/cuda-downloads)," \
    "put its bin folder on PATH, and run this again. To use the CPU alone, run:" \
    "    NUFFT_CUDA=OFF $0"
}

# A driver runs what any toolkit up to its own major version builds. Saying so now spares a build.
require_driver() {
  local driver toolkit
  driver=$(nvidia-smi 2>/dev/null | sed -En 's/.*CUDA Version: *([0-9]+\.[0-9]+).*/\1/p') || true
  toolkit=$("${CUDACXX:-nvcc}" --version | sed -En 's/.*release ([0-9]+\.[0-9]+).*/\1/p')
  [[ -n $driver && -n $toolkit ]] && ((${driver%.*} < ${toolkit%.*})) || return 0
  fail "The NVIDIA driver is too old: it supports CUDA $driver, but nvcc is of CUDA $toolkit." \
    "Update the driver, or put a toolkit that it supports (12.1 or later) first on PATH." \
    "To use the CPU alone, run:" "    NUFFT_CUDA=OFF $0"
}

# want PACKAGE COMMAND...
# Notes the package as missing unless the command succeeds. So a tool counts wherever it came from.
want() {
  "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

want_build_tools() {
  want gcc command -v "${CC:-gcc}"
  want g++ command -v "${CXX:-g++}" # for nvcc, and to check the headers
  want libc6-dev test -e /usr/include/stdio.h
  want cmake command -v cmake
  want ninja-build command -v ninja
  want pkg-config command -v pkg-config
  want libzmq3-dev pkg-config --exists libzmq
  want libsystemd-dev pkg-config --exists libsystemd
  want libmicrohttpd-dev pkg-config --exists libmicrohttpd
  want libfftw3-dev pkg-config --exists fftw3 fftw3f
  pkg-config --exists msgpack-c 2>/dev/null || want libmsgpack-dev pkg-config --exists msgpack
}

install_missing() {
  ((${#missing[@]})) || return 0
  step "Installing ${missing[*]}"
  command -v apt-get >/dev/null ||
    fail "This system has no apt-get. Install its equivalents of those packages, and run this again."
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "That needs root, and there is no sudo. As root, run:" \
      "    apt-get update && apt-get install ${missing[*]}" \
      "Or see 'Without root' in docs/install.md."
    apt=(sudo "${apt[@]}")
  fi
  # One dead third-party source fails the update, though the packages may well be available.
  "${apt[@]}" update || echo "apt-get update failed; going on with the lists that there are." >&2
  # The package was renamed with msgpack-c 6.
  if apt-cache show libmsgpack-c-dev 2>/dev/null | grep '^Package:' >/dev/null; then
    missing=("${missing[@]/libmsgpack-dev/libmsgpack-c-dev}")
  fi
  "${apt[@]}" install --no-install-recommends "${missing[@]}"
  missing=()
}

# build_project CUDA TESTS, each ON or OFF
build_project() {
  step "Building in $build (CUDA $1, tests $2)"
  local extra
  read -ra extra <<<"${NUFFT_CMAKE_ARGS:-}"
  # As a variable, the generator yields to that of a folder which is already configured.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$build" --log-level=WARNING \
    -DNUFFT_CUDA="$1" -DNUFFT_TESTS="$2" "${extra[@]}"
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
