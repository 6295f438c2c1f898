#!/usr/bin/env bash
# The choice of CUDA architectures, and the quick start's check of the driver, on machines that a
# fake nvcc and a fake nvidia-smi describe.
# usage: toolkit_test.sh CMAKE
set -euo pipefail

cmake=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/nvcc" <<'END'
#!/bin/sh
case $1 in
  --list-gpu-arch) printf 'compute_%s\n' $KNOWN ;;
  --version) echo "Cuda compilation tools, release $TOOLKIT, V$TOOLKIT.88" ;;
esac
END
cat >"$work/nvidia-smi" <<'END'
#!/bin/sh
[ -n "$CARDS" ] || { echo "NVIDIA-SMI 535.1 has failed"; exit 9; }
case $1 in
  -L) echo "GPU 0: NVIDIA Fake" ;;
  --query-gpu=compute_cap) printf '%s\n' $CARDS ;;
  '') echo "| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05   CUDA Version: $DRIVER   |" ;;
esac
END
cat >"$work/choose.cmake" <<END
cmake_minimum_required(VERSION 3.22)
include("$root/core/cuda/architectures.cmake")
nufft_choose_architectures(nvcc "\$ENV{REQUEST}" chosen)
message(NOTICE "chosen: \${chosen}.")
END
chmod +x "$work/nvcc" "$work/nvidia-smi"
export PATH=$work:$PATH
unset CUDACXX NUFFT_CUDA

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}" 2>&1 | tr -s ' \n' ' ') || true
  [[ $output == *"$1"* ]] && return
  echo "FAILED: ${*:2}: no '$1' in: $output"
  exit 1
}

# choose CARDS REQUEST
choose() { CARDS=$1 REQUEST=$2 "$cmake" -P "$work/choose.cmake"; }

# As CUDA 12.1 lists them.
export KNOWN='50 52 53 60 61 62 70 72 75 80 86 87 89 90'
expect 'chosen: 86;90.' choose '8.6 9.0 8.6 6.1' ''
expect 'chosen: 89.' choose 8.9 native
expect 'chosen: 75-virtual;80-virtual;90-virtual.' choose '' ''
expect 'chosen: 75-virtual;80-virtual;90-virtual.' choose 7.0 ''
expect 'lists no card from sm_75 up' choose '' native
expect 'chosen: 75-real;80-real;90.' choose '' all-major
expect 'chosen: 75-real;80-real;86-real;87-real;89-real;90.' choose '' all
expect 'chosen: 80-real;90a.' choose 8.6 '80-real;90a'
expect 'sm_75 is the oldest' choose '' '70;80'
expect 'chosen: 86;90-virtual.' choose '8.6 10.0 12.0' ''
expect 'does not know sm_120' choose '' 120

# CUDA 13.0's are not in order.
KNOWN='75 80 86 87 88 89 90 100 110 103 120 121'
expect 'chosen: 75-real;80-real;90-real;100-real;110-real;120.' choose '' all-major
expect 'chosen: 103-virtual;121-virtual.' choose '10.7 13.0' ''

export CARDS=8.6 TOOLKIT=13.0 NUFFT_BUILD_DIR=$work/build
DRIVER=12.2 expect 'driver is too old: it supports CUDA 12.2, but nvcc is of CUDA 13.0' \
  "$root/deploy/quickstart"
# shellcheck disable=SC2016
check=(bash -c 'source "$0"; require_driver; echo accepted' "$root/deploy/setup.sh")
DRIVER=12.2 TOOLKIT=12.8 expect accepted "${check[@]}"
DRIVER=13.0 TOOLKIT=12.1 expect accepted "${check[@]}"
CARDS='' expect accepted "${check[@]}"
