#!/usr/bin/env bash
# install_test.sh BUILD_FOLDER
# Installs to a scratch prefix, moves it, and uses it as another project would.
set -euxo pipefail

build=$1
examples=$(dirname "$0")/../../docs/examples
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/moved
export NUFFT_SERVER=embedded

# Naming the component spares install_manifest.txt, which may record a real installation.
cmake --install "$build" --prefix "$scratch/first" --component Unspecified
mv "$scratch/first" "$prefix"

# Each binary finds its libraries inside the moved tree, with no help from the environment.
for binary in bin/nufft bin/nufftd lib/nufft/{,2.6/}lib{,cu}finufft.so; do
  ldd "$prefix/$binary" >"$scratch/libraries"
  grep "libnufft.* => $prefix/" "$scratch/libraries"
done
"$prefix/bin/nufft" demo --count 1000

cmake -S "$examples" -B "$scratch/examples" -DCMAKE_PREFIX_PATH="$prefix"
grep "^nufft_DIR:PATH=$prefix/" "$scratch/examples/CMakeCache.txt"
cmake --build "$scratch/examples"
"$scratch/examples/spectrum"
"$scratch/examples/engine"
[[ $("$scratch/examples/job") == $'vector 0 has mode 3\nvector 1 has mode 5' ]]

export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
for pair in spectrum:nufft engine:nufft-core; do
  read -ra flags <<<"${CFLAGS:-} $(pkg-config --cflags --libs "${pair#*:}")"
  "${CC:-cc}" "$examples/${pair%:*}.c" "${flags[@]}" -lm -o "$scratch/example"
  LD_LIBRARY_PATH=$prefix/lib:${LD_LIBRARY_PATH:-} "$scratch/example"
done

strict=(-pedantic-errors -Wall -Wextra -Werror -I "$prefix/include")
for header in "$prefix"/include/*.h; do
  echo "#include <${header##*/}>" | "${CC:-cc}" -std=c99 "${strict[@]}" -fsyntax-only -x c -
done

# From C++, the headers work together, take std::complex, and link to the C names.
read -ra flags <<<"${CFLAGS:-} $(pkg-config --libs nufft nufft-core)"
"${CXX:-c++}" -std=c++11 "${strict[@]}" -x c++ - "${flags[@]}" -o "$scratch/example" <<'END'
#include <nufft.h>
#include <nufft_core.h>
int main() {
  double x = 0.5;
  std::complex<double> c = 1, f[3];
  nufft_core_engine_destroy(nullptr);
  return nufft1d1(1, &x, &c, 1, 1e-9, 3, f, nullptr) || !(abs(f[2] - std::polar(1.0, x)) < 1e-8);
}
END
LD_LIBRARY_PATH=$prefix/lib:${LD_LIBRARY_PATH:-} "$scratch/example"
