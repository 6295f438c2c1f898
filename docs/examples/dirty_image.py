"""Makes a radio interferometer's dirty image and beam from its visibilities."""

import argparse
from pathlib import Path

import nufftd
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]

MICROARCSECOND = np.radians(1e-6 / 3600)
PIXELS, PIXEL_SIZE = 128, 2  # in microarcseconds


def simulate() -> tuple[Reals, Reals, Complexes]:
    """Three point sources, seen for eight hours by twelve dishes as the Earth turns."""
    dishes = np.random.default_rng(1).uniform(-6e9, 6e9, (12, 2)) @ [1, 1j]
    baselines = (dishes[:, None] - dishes)[np.triu_indices(len(dishes), 1)]
    tracks = np.outer(baselines, np.exp(1j * np.linspace(-1.05, 1.05, 200))).ravel()
    u, v = tracks.real, 0.8 * tracks.imag
    east, north = 2 * np.pi * MICROARCSECOND * np.array([[20, -50, 60], [-30, 40, 70]])
    return u, v, nufftd.nufft2d3(east, north, [1, 0.6, 0.4], u, v)


def read(path: Path) -> tuple[Reals, Reals, Complexes]:
    """The Event Horizon Telescope's columns: time, two dishes, u, v, amplitude, phase."""
    table = np.loadtxt(path, delimiter=",", usecols=(3, 4, 5, 6), encoding="utf-8-sig")
    u, v, amplitude, degrees = np.asarray_chkfinite(table).T
    return u, v, amplitude * np.exp(1j * np.radians(degrees))


def image_and_beam(u: Reals, v: Reals, visibilities: Complexes) -> Reals:
    """Indexed by east, then north. The real part counts each baseline's mirror image."""
    scale = 2 * np.pi * PIXEL_SIZE * MICROARCSECOND
    stack = np.stack([visibilities, np.ones_like(visibilities)]) / len(u)
    return np.asarray(nufftd.nufft2d1(scale * u, scale * v, stack, PIXELS, isign=-1).real)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="CSV, as the EHT publishes it")
    parser.add_argument("--picture", default="dirty_image.png")
    arguments = parser.parse_args()
    u, v, visibilities = read(arguments.file) if arguments.file else simulate()

    image, beam = image_and_beam(u, v, visibilities)
    offsets = (np.arange(PIXELS) - PIXELS // 2) * PIXEL_SIZE
    east, north = offsets[list(np.unravel_index(image.argmax(), image.shape))]
    print(f"peak: {image.max():.4f} Jy/beam at {east} east, {north} north")

    figure = Figure(figsize=(13, 4), layout="constrained")
    coverage, *panels = figure.subplots(1, 3)
    coverage.plot(np.r_[u, -u] / 1e9, np.r_[v, -v] / 1e9, ".", markersize=0.5)
    coverage.set(xlabel="u (Gλ)", ylabel="v (Gλ)", title=f"{len(u):,} visibilities", aspect=1)
    for panel, title, pixels in zip(panels, ("Beam", "Dirty image"), (beam, image), strict=True):
        figure.colorbar(panel.pcolormesh(offsets, offsets, pixels.T, cmap="afmhot"))
        panel.set(xlabel="East (µas)", ylabel="North (µas)", title=title, aspect=1)
        panel.invert_xaxis()
    figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
