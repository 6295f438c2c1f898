"""Simulates a multi-coil radial MRI scan, and reconstructs it by gridding and least squares."""

import argparse
from pathlib import Path

import nufftd
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]

PIXELS, COILS = 256, 8

# Each ellipse's centre, its two radii and the brightness that it adds.
ELLIPSES = [
    (0, 0, 0.70, 0.90, 1.0),
    (0, 0, 0.64, 0.84, -0.6),
    (-0.22, 0.05, 0.12, 0.35, -0.3),
    (0.22, 0.05, 0.10, 0.30, -0.3),
    (0, -0.50, 0.22, 0.16, 0.3),
    (0.1, 0.60, 0.04, 0.04, 0.5),
]


def phantom() -> Reals:
    y, x = np.mgrid[-1 : 1 : PIXELS * 1j, -1 : 1 : PIXELS * 1j]
    image = np.zeros((PIXELS, PIXELS))
    for centre_x, centre_y, width, height, brightness in ELLIPSES:
        image += brightness * (np.hypot((x - centre_x) / width, (y - centre_y) / height) < 1)
    return image


def coil_maps() -> Complexes:
    """The fields of wires in a ring round the image, with squares that add up to 1."""
    y, x = np.mgrid[-1 : 1 : PIXELS * 1j, -1 : 1 : PIXELS * 1j]
    wires = 1.5 * np.exp(2j * np.pi * np.arange(COILS) / COILS)
    fields: Complexes = 1 / np.subtract.outer(wires, x + 1j * y)
    fields /= np.linalg.norm(fields, axis=0)
    return fields


def golden_angle_spokes(count: int = 144) -> Reals:
    angles = np.arange(count) * np.pi * (np.sqrt(5) - 1) / 2
    spokes = np.outer(np.exp(1j * angles), np.arange(-PIXELS, PIXELS) / 2)
    return np.stack([spokes.real, spokes.imag], axis=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help=".npy: (spokes, samples, 2), to ±128")
    parser.add_argument("--picture", default="radial_mri.png")
    arguments = parser.parse_args()
    trajectory = np.load(arguments.file) if arguments.file else golden_angle_spokes()
    if trajectory.shape[-1:] != (2,):
        parser.error(f"the trajectory has shape {trajectory.shape}, not (spokes, samples, 2)")
    k = trajectory.reshape(-1, 2)

    truth, maps = phantom(), coil_maps()
    plan = nufftd.Plan(2, truth.shape, n_trans=COILS)
    plan.setpts(*(2 * np.pi / PIXELS * k.T))
    samples = plan.execute(maps * truth)

    weights = plan.density_weights()
    solution = plan.solve(samples, weights=weights, maps=maps, rtol=3e-4)
    images = {
        "Phantom": truth,
        "Gridding": np.abs(np.sum(maps.conj() * plan.execute_adjoint(weights * samples), axis=0)),
        "Least squares": np.abs(solution.f),
    }

    figure = Figure(figsize=(12, 4.4), layout="constrained")
    figure.suptitle(f"{len(trajectory)} spokes")
    for panel, (name, image) in zip(figure.subplots(1, 3), images.items(), strict=True):
        if image is not truth:
            name += f": error {np.linalg.norm(image - truth) / np.linalg.norm(truth):.3f}"
            print(name)
        panel.imshow(image, cmap="gray", vmin=0, vmax=1)
        panel.set(title=name, xticks=[], yticks=[])
    figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
