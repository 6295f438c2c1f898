"""The command on BART's files, and a scale for each axis. Takes cli_test.py's arguments."""

import sys
import unittest
from pathlib import Path

import numpy as np
from cli_test import UNITTEST_ARGUMENTS, CommandTest, direct_sum, mode_numbers, private_daemon, run


def write_cfl(name, array):
    array = np.asarray(array, np.complex64)
    sizes = " ".join(map(str, array.shape))
    Path(f"{name}.hdr").write_text(f"# Dimensions\n{sizes} 1 1 \n# Command\ntraj -x 9 t \n")
    Path(f"{name}.cfl").write_bytes(array.tobytes("F"))
    return array


def read_cfl(name):
    heading, sizes = Path(f"{name}.hdr").read_text().splitlines()
    sizes = [int(size) for size in sizes.split()]
    assert (heading, len(sizes)) == ("# Dimensions", 16)
    while sizes[-1] == 1:
        sizes.pop()
    return np.fromfile(f"{name}.cfl", np.complex64).reshape(sizes, order="F")


class BartTest(CommandTest):
    """t.cfl has 7 spokes of 30 samples for a 6 x 5 image, and k.cfl has 3 coils' data."""

    ADJOINT = "type1 -p t.cfl -m 6,5 k.cfl"

    def setUp(self):
        super().setUp()
        self.trajectory((6, 5, 1))
        self.k = self.cfl("k", 1, 30, 7, 3)

    def cfl(self, name, *dimensions):
        return write_cfl(name, self.random.normal(size=(*dimensions, 2)) @ [1, 1j])

    def trajectory(self, matrix):
        """Sets `encoding`, with BART's dimensions: [samples, spokes, x, y, z]."""
        reach = np.where(np.array(matrix) > 1, matrix, 0)[:, None, None] / 2
        self.t = write_cfl("t", self.random.uniform(-1, 1, (3, 30, 7)) * reach).real
        pixels = mode_numbers(matrix) / matrix
        self.encoding = np.exp(-2j * np.pi * np.einsum("drs,xyzd->rsxyz", self.t, pixels))

    def forward(self, image):
        return np.tensordot(self.encoding, image, 3)[None]

    def adjoint(self, data):
        return np.tensordot(self.encoding.conj(), data[0], ((0, 1), (0, 1)))

    def assert_writes(self, line, exact, tol=2e-7):
        result = run(f"{line} -o out.cfl" + ("" if "--tol" in line else " --tol 1e-7"))
        self.assertEqual(result.returncode, 0, result.stderr)
        while exact.shape[-1] == 1:
            exact = exact[..., 0]
        self.assert_within(read_cfl("out"), exact, tol)


class Conventions(BartTest):
    def test_matrices_and_stacks(self):
        for matrix in [(6, 5, 1), (9, 1, 1), (4, 7, 6), (1, 4, 6), (5, 1, 4), (200, 3, 1)]:
            for stack in [(), (3,), (1, 1, 2), (2, 1, 1, 1, 1, 1, 1, 4)]:
                with self.subTest(matrix=matrix, stack=stack):
                    self.trajectory(matrix)
                    image, data = self.cfl("i", *matrix, *stack), self.cfl("k", 1, 30, 7, *stack)
                    self.assert_writes("type2 -p t.cfl i.cfl", self.forward(image))
                    modes = ":".join(map(str, matrix))
                    self.assert_writes(f"type1 -p t.cfl -m {modes} k.cfl", self.adjoint(data))

    def test_single_precision(self):
        line = "--precision single --tol 1e-5 -p t.cfl"
        self.assert_writes(f"type1 {line} -m 6,5 k.cfl", self.adjoint(self.k), 1e-5)
        self.assert_writes(f"type2 {line} i.cfl", self.forward(self.cfl("i", 6, 5, 1, 2)), 1e-5)

    def test_a_flat_trajectory_serves_a_volume(self):
        flat = self.adjoint(self.k)
        self.assert_writes("type1 -p t.cfl -m 6,5,4 k.cfl", np.repeat(flat, 4, axis=2))

    def test_the_formats_mix(self):
        image = self.adjoint(self.k)
        in_numpy = image[:, :, 0].transpose(2, 0, 1)
        self.assert_gives(self.ADJOINT, in_numpy)
        self.save("x", self.t[:2].T)
        self.save("c", self.k[0].T)
        self.assert_writes("type1 -p x.npy --scale 2pi/N -m 6,5 k.cfl", image)
        self.assert_writes("type1 -p t.cfl -m 6,5 c.npy", image)
        self.save("f", in_numpy)
        self.assert_writes("type2 -p t.cfl f.npy", self.forward(image))

    def test_a_scale_replaces_the_default(self):
        write_cfl("t", self.t * [[[4]], [[0.5]], [[1]]])
        for scale in ("pi/2/N,4pi/N", "pi/12,4pi/5,1"):
            self.assert_writes(f"{self.ADJOINT} --scale {scale}", self.adjoint(self.k))

    def test_sense(self):
        for coils in (3, 1):
            maps, image = self.cfl("s", 6, 5, 1, coils), self.cfl("i", 6, 5, 1, 1, 1, 2)
            write_cfl("k", self.forward(maps[..., None, None] * image))
            line = "solve -p t.cfl -m 6,5 --maps s.cfl k.cfl --density --rtol 1e-7"
            self.assert_writes(line, image, 1e-5)

    def test_weights(self):
        weights = self.transform("density -p t.cfl -m 6,5 --tol 1e-7").T[None]
        self.assert_writes("density -p t.cfl -m 6:5:1", weights)
        weights, image = write_cfl("w", weights), self.cfl("i", 6, 5, 1)
        exact = self.adjoint(weights * self.forward(image))
        self.assert_writes("normal -p t.cfl --weights w.cfl i.cfl", exact)

    def test_other_commands_see_the_dimensions_in_reverse(self):
        image = self.cfl("i", 6, 5, 1, 2)
        self.output("fft --dim 2 i.cfl -o out.cfl")
        self.assert_within(read_cfl("out"), np.fft.fft2(image, axes=(0, 1)), 1e-6)
        self.output("rfft --inverse --dim 1 i.cfl -o out.cfl")
        self.assert_within(read_cfl("out"), np.fft.irfft(image, axis=0), 1e-6)


class Files(BartTest):
    def test_headers_as_other_writers_save_them(self):
        for header in (
            b"# Dimensions\r\n1 30 7 3 1\r\n",
            b"\xef\xbb\xbf# Dimensions\n1 30 7 3",
            b"# Creator\nBART\n# Dimensions\n1  30\t7 3 \n\n",
        ):
            Path("k.hdr").write_bytes(header)
            self.assert_writes(self.ADJOINT, self.adjoint(self.k))

    def test_bad_files(self):
        for header, words in [
            ("", "must have the line '# Dimensions'"),
            ("# Dimensions\n1 30 -7 3\n", "must have the line"),
            (f"# Dimensions\n{10**20}\n", "must have the line"),
            (f"# Dimensions\n{2**40} {2**40}\n", "too many or too large"),
            ("# Dimensions\n1 30 7 4\n", "(1, 30, 7, 4) need 6720 bytes of complex64, but it has"),
            ("# Dimensions\n1 30 7 2\n", "need 3360 bytes"),
            ("# Dimensions\n1 30 7 3\n# Data\nother.cfl\n", "in another file"),
        ]:
            Path("k.hdr").write_text(header)
            self.assert_refused(f"{self.ADJOINT} -o out.cfl", words)
        for name in ("k", "k.hdr"):
            self.assert_refused(f"type1 -p t.cfl -m 6,5 {name} -o out.cfl", "name k.cfl")
        Path("k.hdr").unlink()
        self.assert_refused(f"{self.ADJOINT} -o out.cfl", "cannot read k.hdr")

    def test_bad_layouts(self):
        solve = "solve -p t.cfl -m 6,5 k.cfl"
        self.points("x", 2, 7, 30, 2)
        for line, array, words in [
            ("type1 -p b.cfl -m 6,5 k.cfl", self.t[:2], "a trajectory has 3"),
            ("type1 -p b.cfl -m 6,5 k.cfl", self.t * 1j, "coordinates must be real"),
            ("type1 -p b.cfl -m 6,5 k.cfl", self.t + 1, "the points are 3D, but --modes is 2D"),
            (
                "type1 -p b.cfl -m 6,5 k.cfl",
                np.ones((3, 30, 7, 1, 1, 2)),
                "2 entries in dimension 5",
            ),
            ("type1 -p t.cfl -m 6,5 b.cfl", self.k[0], "k-space is [1, samples, spokes"),
            ("type1 -p t.cfl -m 6,5 b.cfl", self.k[:, 1:], "must end in the shape of the points"),
            ("type1 -p x.npy -m 6,5 b.cfl", self.k, "the points lie on 3 axes"),
            ("type2 -p x.npy b.cfl", np.ones((6, 5, 2)), "the points have no such coordinate"),
            (f"{solve} --maps b.cfl", np.ones((6, 5, 1, 3, 2)), "one set of maps"),
            (f"{solve} --weights b.cfl", self.k[..., 0], "weights must be real"),
        ]:
            write_cfl("b", array)
            self.assert_refused(f"{line} -o out.cfl", words)
        for line in ("type3 -p t.cfl -s x.npy k.cfl", f"{self.ADJOINT} --real"):
            self.assert_refused(f"{line} -o out.npy", "BART has no layout", 2)
        self.assert_refused("type1 -x t.cfl -m 6 k.cfl -o out.npy", "to --points", 2)

    def test_nothing_is_lost(self):
        write_cfl("out", [1, 2])
        self.assert_refused(f"{self.ADJOINT} -o k.cfl", "would be lost")
        Path("link.hdr").symlink_to("t.hdr")
        self.assert_refused(f"{self.ADJOINT} -o link.cfl", "link.hdr is also an input")
        for factor, words in ((1e60, "too large"), (1e-60, "too small")):
            self.save("c", self.c * factor)
            self.assert_refused(f"{self.TYPE1} -o out.cfl", f"{words} for the complex64 of out.cfl")
        self.save("n", np.arange(8, dtype=np.uint32))
        self.assert_refused("zeta n.npy -o out.cfl", "would round the result's integers")
        Path("folder.hdr").mkdir()
        self.assert_refused(f"{self.ADJOINT} -o folder.cfl", "cannot write folder.hdr")
        self.assertIn("warning: out.cfl holds", run(f"{self.ADJOINT} --tol 1e-9 -o out.cfl").stderr)

    def test_hard_links_are_kept(self):
        self.cfl("out", 1000)
        for ending in ("cfl", "hdr"):
            Path(f"link.{ending}").hardlink_to(f"out.{ending}")
        self.output(f"{self.ADJOINT} -o out.cfl")
        self.assert_within(read_cfl("link"), self.adjoint(self.k), 1e-6)


class Scales(CommandTest):
    def test_one_for_each_axis(self):
        k, s = mode_numbers((8, 5)), self.points("s", 9, 2)
        exact = direct_sum(self.x * [0.5, np.pi / 3], self.c, k, 1)
        self.assert_gives(f"{self.TYPE1} --scale 0.5,pi/3", exact)
        exact = direct_sum(self.x * [0.5, -3], self.c, s, 1)
        self.assert_gives("type3 -p x.npy --targets s.npy c.npy --scale 0.5,-3", exact)

    def test_n_is_the_modes_of_each_axis(self):
        x = self.x * 2 * np.pi / [8, 5]
        self.assert_gives(
            f"{self.TYPE1} --scale 2pi/N", direct_sum(x, self.c, mode_numbers((8, 5)), 1)
        )
        self.values("f", 8, 4)
        for modes, n in (("", 6), (" -m 8,7", 7)):
            line = f"type2 --real -p x.npy f.npy{modes} --scale"
            exact = self.transform(f"{line} 2pi/8,2pi/{n} --tol 1e-11")
            self.assert_gives(f"{line} 2pi/N", exact)

    def test_mistakes(self):
        self.assert_refused(f"{self.TYPE1} --scale 1,2,3 -o out.npy", "--scale has 3 factors")
        for scale in ("1,", ",1", "1,2,3,4", "N", "1/N/2", "1/Nx", "1,pie"):
            self.assert_refused(f"{self.TYPE1} --scale {scale} -o out.npy", "--scale must be", 2)
        line = "type3 -p x.npy --targets x.npy c.npy --scale 2pi/N -o out.npy"
        self.assert_refused(line, "type3 has no modes", 2)


if __name__ == "__main__":
    with private_daemon():
        unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], verbosity=2)
