"""Points the finufft and cufinufft packages of this environment at nufftd's drop-ins, or back.

Those packages load the library in their own folder. `on` sets it aside and links ours in its
place, and `off` undoes that. A package that cannot be switched does not hold up the other. Every
action ends by reporting which library each package loads.
"""

import argparse
import importlib.metadata
import importlib.util
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from ._programs import FOLDER

PACKAGES = ("finufft", "cufinufft")
# Earlier packages keep their library elsewhere. A drop-in reads the version beside its link.
RELEASES = ("2.3", "2.4", "2.5", "2.6")
CLIENT_LIBRARY = "libnufft.so.0"  # a drop-in looks for it beside its link
BUNDLED = FOLDER.with_name("nufftd.libs")  # the manylinux wheel's; libnufft looks beside its link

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
        self.bundled = folder / BUNDLED.name

    def is_switched(self) -> bool:
        """False after pip has reinstalled the package, though our other files remain."""
        return self.library.is_symlink() and self.library.readlink().parent.name == "nufft"

    def check_release(self) -> None:
        version = importlib.metadata.version(self.name)
        if ".".join(version.split(".")[:2]) not in RELEASES:
            first, last = RELEASES[0], RELEASES[-1]
            raise ImportError(
                f"it is at version {version}, but the drop-in fits only {first} to {last}; "
                f"run pip install '{self.name}>={first},<={last}.99'"
            )

    def switch_on(self) -> None:
        libraries = (FOLDER / "lib").resolve()
        if not (libraries / "nufft" / self.library.name).exists():
            raise ImportError("nufftd was built with the client alone, and has no drop-ins")
        self.check_release()
        self.switch_off()
        self.client.symlink_to(libraries / CLIENT_LIBRARY)
        if BUNDLED.exists():
            self.bundled.symlink_to(BUNDLED.resolve())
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
        self.bundled.unlink(missing_ok=True)

    def switch(self, action: str) -> bool:
        """False, with the cause printed, if it cannot be done."""
        try:
            if action == "on":
                self.switch_on()
            elif action == "off":
                self.switch_off()
        except (ImportError, OSError) as error:
            print(f"nufftd-switch: cannot switch {self.name} {action}: {error}", file=sys.stderr)
            return False
        return True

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


def _installed_packages(names: Iterable[str]) -> list[Package]:
    specifications = [importlib.util.find_spec(name) for name in names]
    return [Package(s.name, Path(s.origin).parent) for s in specifications if s and s.origin]


def main() -> None:
    parser = argparse.ArgumentParser(prog="nufftd-switch", description=__doc__)
    parser.add_argument("action", choices=("on", "off", "status"), nargs="?", default="status")
    parser.add_argument("package", choices=PACKAGES, nargs="?", help="by default, both")
    arguments = parser.parse_args()
    names = [arguments.package] if arguments.package else PACKAGES
    packages = _installed_packages(names)
    if not packages:
        sys.exit(f"nufftd-switch: {sys.executable} has no {' or '.join(names)} package")
    switched = [package.switch(arguments.action) for package in packages]
    loaded = [package.report() for package in packages]
    sys.exit(0 if all(switched + loaded) else 1)


if __name__ == "__main__":
    main()
