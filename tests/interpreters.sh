# shellcheck shell=bash disable=SC2154 # deploy/setup.sh sets root and build
# What `tests/run --all` installs so that no binding's test is skipped.

install_interpreters() {
  want python3-venv /usr/bin/python3 -c "import ensurepip"
  want python3-torch /usr/bin/python3 -c "import torch" # PyPI's brings gigabytes of CUDA
  want git command -v git
  install_missing

  step "Installing the Python packages of tests/python/requirements.txt"
  /usr/bin/python3 -m venv "$build/venv"
  "$build/venv/bin/pip" install --quiet --no-compile -r "$root/tests/python/requirements.txt"

  export NUFFT_TEST_ALL=1 # a missing interpreter is now a failure
}
