"""Points the finufft and cufinufft packages of this environment at nufftd's drop-ins, or back.

Those packages load the library in their own folder. `on` sets it aside and links ours in its
place, and `off` undoes that. Every action ends by reporting which library each package loads.
"""

import argparse
import importlib.metadata
import importlib.util
import subprocess
import sys
from pathlib import Path

from ._library import FOLDER

PACKAGES = ("finufft", "cufinufft")
RELEASE = "2.5"  # others lay out their options differently, and ours would overrun them
CLIENT_LIBRARY = "libnufft.so.0"  # a drop-in looks for it beside its link

# Asks the library that was really loaded. Only ours reaches libnufft's functions.
_PROBE = """
from {0}._{0} import lib
print("nufftd" if hasattr(lib, "nufft_version") else "original")
"""


class Package:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.library = folder / f"lib{name}.so"
        self.original = folder / f"lib{name}.so.original"
        self.client = folder / CLIENT_LIBRARY

    def is_switched(self) -> bool:
        """False after pip has reinstalled the package, though our other files remain."""
        return self.library.is_symlink() and self.library.readlink().parent.name == "nufft"

    def check_release(self) -> None:
        version = importlib.metadata.version(self.name)
        if not version.startswith(f"{RELEASE}."):
            raise ImportError(
                f"{self.name} is at version {version}, but the drop-in fits only {RELEASE}; "
                f"run pip install '{self.name}=={RELEASE}.*'"
            )

    def switch_on(self) -> None:
        self.switch_off()
        libraries = (FOLDER / "lib").resolve()
        self.client.symlink_to(libraries / CLIENT_LIBRARY)
        if self.library.exists():
            self.library.rename(self.original)
        self.library.symlink_to(libraries / "nufft" / self.library.name)

    def switch_off(self) -> None:
        if self.is_switched():
            self.library.unlink()
        if self.original.exists() and not self.library.exists():
            self.original.rename(self.library)
        self.original.unlink(missing_ok=True)
        self.client.unlink(missing_ok=True)

    def report(self) -> bool:
        """Prints which library a new process loads. False if it loads none."""
        command = [sys.executable, "-P", "-c", _PROBE.format(self.name)]
        probe = subprocess.run(command, capture_output=True, text=True, check=False)
        if probe.returncode:
            cause = probe.stderr.strip().rpartition("\n")[2]
            print(f"{self.name}: cannot be imported: {cause}")
        else:
            print(f"{self.name}: {probe.stdout.strip()} ({self.library.resolve()})")
        return probe.returncode == 0


def _installed_packages() -> list[Package]:
    specifications = [importlib.util.find_spec(name) for name in PACKAGES]
    return [Package(s.name, Path(s.origin).parent) for s in specifications if s and s.origin]


def main() -> None:
    parser = argparse.ArgumentParser(prog="nufftd-switch", description=__doc__)
    parser.add_argument("action", choices=("on", "off", "status"), nargs="?", default="status")
    action = parser.parse_args().action
    packages = _installed_packages()
    if not packages:
        sys.exit(f"nufftd-switch: neither finufft nor cufinufft is installed for {sys.executable}")
    try:
        if action == "on":
            for package in packages:
                package.check_release()
            for package in packages:
                package.switch_on()
        elif action == "off":
            for package in packages:
                package.switch_off()
    except (ImportError, OSError) as error:
        sys.exit(f"nufftd-switch: {error}")
    loaded = [package.report() for package in packages]
    sys.exit(0 if all(loaded) else 1)


if __name__ == "__main__":
    main()
