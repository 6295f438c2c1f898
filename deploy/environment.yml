# All that building and testing need, from conda-forge, for a user without root. See docs/install.md.
name: nufftd
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - zeromq
  - msgpack-c
  - fftw-static
  - libmicrohttpd # for the daemon's metrics; optional
  # For the Python package
  - python>=3.11
  - numpy
  - pip
  # For the tests
  - fortran-compiler
  - cmocka
  - pytest
  - scipy
  - pyzmq
  - msgpack-python
