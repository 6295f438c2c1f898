"""Copies into a wheel the licences of what it bundles, from the conda packages that supplied it."""

import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

TOOLS = Path(sys.prefix)

# What is compiled into our own files, where no tool can see it.
IN_ENGINE = ["fftw-static"]
IN_CUDA_MODULE = ["cuda-cudart-static_linux-64", "cccl"]

NOTICE = """\
nufftd's own source is under the MIT licence, in LICENSE. This wheel also holds the conda-forge
packages below, whose licences are in the folders of the same names. Each package's recipe on
conda-forge names its source.

The engine, nufftd/lib/libnufft_core.so.0, has FFTW inside it, so it may be distributed only under
the terms of the GNU General Public License.

"""


def _installed_packages() -> dict[str, Any]:
    records = [json.loads(path.read_text()) for path in TOOLS.glob("conda-meta/*.json")]
    return {record["name"]: record for record in records}


def _supplier(library: Path, packages: dict[str, Any]) -> str:
    """auditwheel renames libzmq.so.5.2.4 to libzmq-HASH.so.5.2.4."""
    stem, _, version = library.name.partition(".")
    original = f"lib/{stem.rpartition('-')[0]}.{version}"
    for name, package in packages.items():
        if original in package["files"]:
            return name
    raise LookupError(f"{library.name} did not come from {TOOLS}, so its licence is unknown")


def _texts(package: Any) -> list[Path]:
    texts = list(Path(package["extracted_package_dir"]).glob("info/licenses/*"))
    texts += [TOOLS / name for name in package["files"] if name.startswith("share/licenses/")]
    if not texts:
        raise LookupError(f"{package['extracted_package_dir']} has no licence text")
    return texts


def add_licences(folder: Path, libraries: Iterable[Path], cuda: bool) -> str:
    """Fills the wheel's licences folder, and returns the SPDX expression for the whole wheel."""
    packages = _installed_packages()
    names = IN_ENGINE + sorted(_supplier(library, packages) for library in libraries)
    names += IN_CUDA_MODULE if cuda else []
    notice, terms = NOTICE, ["MIT"]
    for name in names:
        package = packages[name]
        (folder / name).mkdir()
        for text in _texts(package):
            shutil.copy(text, folder / name)
        notice += f"{name} {package['version']} ({package['build']}): {package['license']}\n"
        terms.append(f"({package['license']})")
    # ZeroMQ's and libgomp's texts are additions to this one, which neither package carries.
    linker = Path(packages["ld_impl_linux-64"]["extracted_package_dir"])
    shutil.copy(linker / "info/licenses/COPYING3", folder / "GPL-3.0")
    (folder / "NOTICE").write_text(notice)
    return " AND ".join(terms)
