# shellcheck shell=bash disable=SC2154 # deploy/setup.sh sets root and build
# What `tests/run --all` installs so that no binding's test is skipped.

install_interpreters() {
  want python3-venv /usr/bin/python3 -c "import ensurepip"
  want python3-torch /usr/bin/python3 -c "import torch" # PyPI's brings gigabytes of CUDA
  want gfortran command -v gfortran
  want git command -v git
  want octave command -v octave-cli
  want octave-dev command -v mkoctfile
  install_missing

  step "Installing the Python packages of tests/python/requirements.txt"
  /usr/bin/python3 -m venv "$build/venv"
  "$build/venv/bin/pip" install --quiet --no-compile -r "$root/tests/python/requirements.txt"

  # Debian has no Julia.
  if ! command -v julia >/dev/null; then
    step "Installing Julia from conda-forge"
    command -v micromamba >/dev/null ||
      fail "There is neither julia nor micromamba. Put one of them on PATH, and run this again."
    micromamba create --yes --quiet --prefix "$build/julia" --override-channels -c conda-forge julia
  fi

  export NUFFT_TEST_ALL=1 # a missing interpreter is now a failure
}
