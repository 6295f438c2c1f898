# shellcheck shell=bash
# Builds the last release from the repository's history, for tests/release/run and
# tests/systemd/run, which source this.
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup.sh"

release_commit=6c04a96 # 0.1.0
release=$build-release-$release_commit

want_release_tools() {
  want_build_tools
  want git command -v git
  want libinih-dev pkg-config --exists inih
  want libcmocka-dev pkg-config --exists cmocka
  want python3-dev compgen -G "/usr/include/python3*/Python.h"
}

# build_targets SOURCE FOLDER TARGET...
build_targets() {
  step "Building in $2"
  cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING -DNUFFT_CUDA=OFF -DNUFFT_PYTHON=ON
  cmake --build "$2" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:3}"
}

# build_both TARGET...
# Builds the release in $release/build, and this tree in $current. Neither has CUDA.
current=$build-current
build_both() {
  mkdir -p "$release/source"
  # The files bear the commit's time, so unpacking them again rebuilds nothing.
  git -C "$root" archive "$release_commit" | tar -x -C "$release/source"
  build_targets "$release/source" "$release/build" "$@"
  build_targets "$root" "$current" "$@"
}
