"""The `nufft` command, through a real daemon, on files that NumPy wrote, against a direct sum.

cli_test.py [--build FOLDER] [--device cpu|cuda:N] [--data FOLDER] [unittest's arguments]
"""

import argparse
import contextlib
import itertools
import json
import os
import pickle
import pty
import re
import subprocess
import sys
import tempfile
import time
import unittest
from fractions import Fraction
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", type=Path, default=ROOT / "build")
parser.add_argument("--device", default="cpu")
parser.add_argument(
    "--data", type=Path, default=os.environ.get("NUFFT_TEST_DATA", ROOT.parent / "shared/data")
)
SETTINGS, UNITTEST_ARGUMENTS = parser.parse_known_args()
BUILD, DATA = SETTINGS.build.resolve(), SETTINGS.data.resolve()
NUFFT, FAULTY = BUILD / "bin/nufft", BUILD / "tests/faulty_nufft"


@contextlib.contextmanager
def private_daemon():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        socket = Path(folder, "socket")
        os.environ["NUFFT_SERVER"] = endpoint = f"ipc://{socket}"
        command = [BUILD / "bin/nufftd", "--listen", endpoint, "--device", SETTINGS.device]
        with subprocess.Popen(command) as daemon:
            try:
                while not socket.exists() or run("status").returncode:
                    assert daemon.poll() is None, "the daemon stopped before it answered"
                    time.sleep(0.02)
                yield
            finally:
                daemon.terminate()


def run(line, program=NUFFT, **options):
    words = line.split(" ") if line else []
    return subprocess.run([program, *words], capture_output=True, text=True, check=False, **options)


def mode_numbers(shape, order="centered"):
    """k for each element of an array of modes, as (..., dim)."""
    axes = [np.arange(n) - n // 2 for n in shape]
    if order == "fft":
        axes = [np.rint(np.fft.fftfreq(n) * n) for n in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def direct_sum(sources, values, targets, sign):
    """sum_j values[..., j] exp(sign i target.source[j]), for positions of shape (..., dim)."""
    phases = np.tensordot(sources.astype(float), targets.astype(float), axes=(-1, -1))
    return np.tensordot(values, np.exp(sign * 1j * phases), axes=sources.ndim - 1)


class CommandTest(unittest.TestCase):
    """Each test starts in a folder of its own, with 2D points in x.npy and strengths in c.npy."""

    TYPE1 = "type1 -p x.npy -m 8,5 c.npy"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.random = np.random.default_rng(1)
        self.x, self.c = self.points("x", 40, 2), self.values("c", 40)
        self.f = direct_sum(self.x, self.c, mode_numbers((8, 5)), 1)

    def save(self, name, array):
        np.save(name, array)
        return array

    def points(self, name, *shape):
        return self.save(name, self.random.uniform(-np.pi, np.pi, shape))

    def values(self, name, *shape):
        return self.save(name, self.random.normal(size=(*shape, 2)) @ [1, 1j])

    def output(self, line):
        result = run(line)
        self.assertEqual((result.returncode, result.stderr), (0, ""), line)
        return result.stdout

    def transform(self, line):
        self.assertEqual(self.output(f"{line} -o out.npy"), "")
        return np.load("out.npy")

    def assert_within(self, result, exact, tol):
        self.assertEqual(result.shape, exact.shape)
        self.assertLessEqual(np.linalg.norm(result - exact), tol * np.linalg.norm(exact))

    def assert_gives(self, line, exact):
        # These sums are too short for a mean error, so the bound is the one for any input.
        self.assert_within(self.transform(f"{line} --tol 1e-11"), exact, 1e-10)

    def assert_refused(self, line, words, status=1, **options):
        """The command fails with those words, and leaves the folder as it was."""
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        result = run(line, **options)
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertIn(words, result.stderr)
        after = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        self.assertEqual(before, after)


class Transforms(CommandTest):
    def test_every_type_dimension_and_precision(self):
        precisions = [("double", 1e-11, np.complex128), ("single", 1e-4, np.complex64)]
        for dim, (precision, tol, dtype) in itertools.product((1, 2, 3), precisions):
            shape = [(501,), (31, 20), (12, 7, 9)][dim - 1]
            x, k = self.points("x", 20, 30, dim), mode_numbers(shape)
            s = self.save("s", self.random.uniform(-8, 8, (25, 20, dim)))
            c, f = self.values("c", 2, 3, 20, 30), self.values("f", 4, *shape)
            if precision == "single":
                x, s = x.astype(np.float32), s.astype(np.float32)
            for line, exact in [
                (f"type1 c.npy -m {','.join(map(str, shape))}", direct_sum(x, c, k, 1)),
                ("type2 f.npy", direct_sum(k, f, x, -1)),
                ("type3 c.npy --targets s.npy", direct_sum(x, c, s, 1)),
            ]:
                with self.subTest(line, dim=dim, precision=precision):
                    result = self.transform(f"{line} -p x.npy --tol {tol} --precision {precision}")
                    self.assertEqual(result.dtype, dtype)
                    self.assert_within(result, exact, tol)

    def test_points_on_a_grid_give_numpys_fft(self):
        self.save("x", np.stack(np.indices((6, 6)), axis=-1))
        c = self.values("c", 6, 6)
        line = "type1 -p x.npy --scale 2pi/6 -m 6x6 --sign - c.npy"
        self.assert_gives(line, np.fft.fftshift(np.fft.fft2(c)))
        self.assert_gives(f"{line} --order fft", np.fft.fft2(c))

    def test_sign_and_order_of_type_2(self):
        exact = direct_sum(mode_numbers((8, 5), "fft"), self.values("f", 8, 5), self.x, 1)
        self.assert_gives("type2 -p x.npy f.npy --sign +1 --order fft", exact)

    def test_a_file_for_each_axis(self):
        x = np.stack([self.points(name, 5, 8) for name in "xyz"], axis=-1)
        s = np.stack([self.points(name, 30) for name in "stu"], axis=-1)
        c, axes = self.values("c", 5, 8), "-x x.npy -y y.npy -z z.npy"
        exact = direct_sum(x, c, mode_numbers((4, 5, 6)), 1)
        self.assert_gives(f"type1 {axes} -m 4,5,6 c.npy", exact)
        self.assert_gives(f"type3 {axes} -s s.npy -t t.npy -u u.npy c.npy", direct_sum(x, c, s, 1))

    def test_scales(self):
        x = self.points("x", 40)[:, None]
        for text, scale in [
            ("0.5", 0.5),
            ("-pi", -np.pi),
            ("2*pi/7", 2 * np.pi / 7),
            ("1/3", 1 / 3),
        ]:
            exact = direct_sum(x * scale, self.c, mode_numbers((9,)), 1)
            self.assert_gives(f"type1 -p x.npy -m 9 c.npy --scale {text}", exact)

    def test_time_stamps_are_scaled_without_loss(self):
        day, k = 86400, np.arange(-500, 500)
        seconds = 1_700_000_000 + self.random.integers(0, 2**30, 40) / 2**10
        nanoseconds = 1_700_000_000 * 10**9 + self.random.integers(0, 10**15, 40)
        for stamps, period in [
            (seconds, day),
            (nanoseconds, day * 10**9),
            (-nanoseconds, day * 10**9),
            (nanoseconds.astype(">u8") * 10, day * 10**10),
        ]:
            self.save("x", stamps)
            turns = [float(Fraction(stamp) / period % 1) for stamp in stamps.tolist()]
            exact = self.c @ np.exp(2j * np.pi * np.outer(turns, k))
            line = f"type1 -p x.npy -m 1000 c.npy --scale 2pi/{period}"
            self.assert_within(self.transform(f"{line} --tol 1e-10"), exact, 2e-10)
            self.assert_refused(f"{line} --tol 1e-12 -o out.npy", "x.npy[0] times --scale would")

    def test_a_scale_of_type_3_is_exact_or_refused(self):
        x = self.save("x", 1_700_000_000 + self.random.integers(0, 9, 40))
        s = self.save("s", np.arange(1, 8) / 64)
        line = "type3 -p x.npy --targets s.npy c.npy --scale"
        self.assert_gives(f"{line} 3", direct_sum(3 * x[:, None], self.c, s[:, None], 1))
        self.assert_refused(f"{line} 1/3 --tol 1e-11 -o out.npy", "subtract an offset")

    def test_real_data(self):
        c = self.points("c", 3, 40)
        for n in (5, 6):
            k = mode_numbers((8, n))[:, : n // 2 + 1] + [0, n // 2]
            self.assert_gives(f"type1 --real -p x.npy -m 8,{n} c.npy", direct_sum(self.x, c, k, 1))
            counts = np.where((k[..., 1] == 0) | (2 * k[..., 1] == n), 1, 2)
            exact = direct_sum(k, counts * self.values("f", 8, n // 2 + 1), self.x, -1).real
            self.assert_gives(f"type2 --real -p x.npy f.npy{' -m 8,5' * (n % 2)}", exact)
            self.assertEqual(np.load("out.npy").dtype, np.float64)
        self.assert_refused("type1 --real -p x.npy -m 8,5 x.npy -o out.npy", "must end in")
        self.values("c", 40)
        self.assert_refused(f"{self.TYPE1} --real -o out.npy", "c.npy is complex128, but must be")

    def test_a_ragged_batch(self):
        ends = self.save("offsets", np.int32([0, 7, 7, 40]))
        sets, k = [slice(*pair) for pair in itertools.pairwise(ends)], mode_numbers((8, 5))
        exact = np.stack([direct_sum(self.x[one], self.c[one], k, 1) for one in sets])
        self.assert_gives(f"{self.TYPE1} --offsets offsets.npy", exact)
        f = self.values("f", 3, 8, 5)
        exact = np.concatenate([direct_sum(k, f[i], self.x[one], -1) for i, one in enumerate(sets)])
        self.assert_gives("type2 -p x.npy --offsets offsets.npy f.npy", exact)
        self.save("offsets", [0, 9, 7, 40])
        self.assert_refused(f"{self.TYPE1} --offsets offsets.npy -o out.npy", "offsets.npy[2] is 7")

    def test_spreading_alone(self):
        self.save("x", [[-np.pi + 2 * np.pi * 10 / 32, 0]])
        self.save("c", [2j])
        line = "-p x.npy --spread-only finufft --tol 1e-6"
        grid = self.transform(f"type1 {line} -m 32,40 c.npy")
        self.assertAlmostEqual(grid[10, 20], 2j, places=4)
        self.assertFalse(grid[16:].any() or grid[:, :14].any())
        f = self.values("f", 32, 40)
        self.assert_within(self.transform(f"type2 {line} f.npy"), np.sum(f * grid / 2j)[None], 1e-9)
        wider = self.transform(f"type1 {line} --upsampfac 1.25 -m 32,40 c.npy")
        self.assertGreater(np.count_nonzero(wider), np.count_nonzero(grid))

    def test_empty_arrays(self):
        self.assertEqual(self.transform("type1 -p x.npy -m 0,5 c.npy").shape, (0, 5))
        self.values("c", 0, 40)
        self.assertEqual(self.transform(self.TYPE1).shape, (0, 8, 5))
        self.points("x", 0, 2)
        self.values("c", 0)
        np.testing.assert_array_equal(self.transform(self.TYPE1), np.zeros((8, 5)))

    def test_a_tolerance_below_the_floor_warns_once(self):
        result = run(f"{self.TYPE1} --tol 1e-16 -o out.npy")
        self.assertEqual((result.returncode, result.stderr.count("warning")), (0, 1))
        self.assert_within(np.load("out.npy"), self.f, 1e-12)

    def test_the_shared_radial_trajectory(self):
        path = DATA / "radial_trajectory.npy"
        if not path.exists():
            self.skipTest(f"there is no {path}")
        Path("radial.npy").symlink_to(path)
        self.check_radial_trajectory()

    def test_a_golden_angle_trajectory(self):
        angles = np.arange(96) * np.pi * (np.sqrt(5) - 1) / 2
        spokes = np.exp(1j * angles)[:, None] * (np.arange(512) / 2 - 128)
        self.save("radial", np.stack([spokes.real, spokes.imag], axis=-1).astype(np.float32))
        self.check_radial_trajectory()

    def check_radial_trajectory(self):
        x, k = np.load("radial.npy").astype(float) * (np.pi / 128), mode_numbers((256, 256))
        c, f = self.values("c", 96, 512), self.values("f", 256, 256)
        # The sum separates, so every output is checked.
        along = [np.exp(1j * x[..., axis].reshape(-1, 1) * k[:, 0, 0]) for axis in (0, 1)]
        image = (along[0].T * c.ravel()) @ along[1]
        samples = ((along[0].conj() @ f) * along[1].conj()).sum(axis=1).reshape(96, 512)
        for tol in (1e-3, 1e-6, 1e-12):
            options = f"-p radial.npy --scale pi/128 --tol {tol}"
            self.assert_within(self.transform(f"type1 {options} -m 256,256 c.npy"), image, tol)
            self.assert_within(self.transform(f"type2 {options} f.npy"), samples, tol)


class Files(CommandTest):
    def test_every_dtype_byte_order_and_layout(self):
        k = mode_numbers((4, 3))
        dtypes = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16"
        for dtype, byte_order, layout in itertools.product(dtypes.split(), "<>", "CF"):
            with self.subTest(dtype=byte_order + dtype, layout=layout):
                low = -100 if dtype[0] in "ifc" else 0
                x, c = self.random.uniform(low, 100, (2, 2, 3, 150))
                c = {"b": c > 50, "c": c + 1j * x}.get(dtype[0], c).astype(dtype)
                x = np.moveaxis(x, 0, -1).astype("f8" if dtype[0] == "c" else dtype)
                for name, array in ("x", x), ("c", c):
                    np.save(name, array.astype(array.dtype.newbyteorder(byte_order), order=layout))
                self.assert_gives("type1 -p x.npy -m 4,3 c.npy", direct_sum(x, c, k, 1))

    def test_every_float16(self):
        values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        values = self.save("c", values[np.isfinite(values)].reshape(-1, 1))
        self.save("x", np.zeros(1))
        result = self.transform("type1 -p x.npy -m 1 c.npy")
        np.testing.assert_allclose(result, values.astype(float), rtol=1e-5)

    def test_format_versions(self):
        for version in (1, 2, 3):
            with open("c.npy", "wb") as file:
                np.lib.format.write_array(file, self.c, version=(version, 0))
            self.assert_gives(self.TYPE1, self.f)

    def test_files_that_are_not_one_numeric_array(self):
        whole = Path("c.npy").read_bytes()
        np.savez("archive", c=self.c)
        for content, words in [
            (b"", "empty"),
            (whole[:50], "truncated"),
            (whole[:-1], "needs 640 bytes of data, but it has 639"),
            (whole + whole, "bytes after its array"),
            (whole[:6] + b"\x04" + whole[7:], "version is 4.0"),
            (Path("archive.npz").read_bytes(), ".npz archive"),
            (pickle.dumps(self.c), "pickle"),
            (b"1.0,2.0\n", "not a .npy file"),
        ]:
            Path("c.npy").write_bytes(content)
            self.assert_refused(f"{self.TYPE1} -o out.npy", words)
        for dtype, words in [(object, "pickled"), ("f8,f8", "fields"), ("M8[ns]", "'<M8[ns]'")]:
            np.save("c", np.zeros(40, dtype))
            self.assert_refused(f"{self.TYPE1} -o out.npy", words)

    def test_paths_that_cannot_be_read(self):
        os.mkfifo("pipe")
        for path, words in [
            ("no\033[2J", "no?[2J: No such"),
            (".", "regular"),
            ("pipe", "regular"),
        ]:
            self.assert_refused(f"type2 -p x.npy {path} -o out.npy", words)

    def test_shapes_that_do_not_fit(self):
        self.points("rows", 2, 40)
        self.points("short", 39)
        for line, words in [
            (
                "type1 -p short.npy -m 8 c.npy",
                "(40,), but must end in the shape of the points, (39,)",
            ),
            ("type1 -p rows.npy -m 8,5 c.npy", "(2, 40), but its last axis"),
            ("type1 -p x.npy -m 8 c.npy", "points are 2D, but --modes is 1D"),
            (
                "type1 -x short.npy -y rows.npy -m 8,5 c.npy",
                "(2, 40), but must have that of the first",
            ),
            ("type1 -p c.npy -m 8 c.npy", "must be real"),
            ("type1 -p x.npy -m 1000000000,1000000000 c.npy", "too large"),
            ("type2 -p x.npy c.npy", "c.npy, of shape (40,), has 1 axis, but must have at least 2"),
            ("type3 -p x.npy --targets short.npy c.npy", "targets are 1D"),
        ]:
            self.assert_refused(f"{line} -o out.npy", words)

    def test_coordinates_that_cannot_be_used(self):
        self.x[17, 1] = np.nan
        self.save("x", self.x)
        self.assert_refused(f"{self.TYPE1} -o out.npy", "x.npy[17, 1] is nan")
        self.save("x", np.full((40, 2), 2**53 + 1))
        self.assert_refused(f"{self.TYPE1} -o out.npy", "2^53")
        self.assertEqual(
            run(f"{self.TYPE1} -o out.npy --precision single --scale 1e-15").stderr, ""
        )
        self.save("x", np.ones((40, 2), np.longdouble) / 3)
        self.assert_refused(f"{self.TYPE1} -o out.npy", "subtract any large offset")
        self.save("x", np.array([[0, 0]] * 39 + [[1e16, 0]]))
        self.assert_refused(f"{self.TYPE1} -o out.npy", "x.npy[39, 0] is 1e+16, too far")
        self.assert_refused(
            "type3 -p x.npy --targets x.npy c.npy -o out.npy", "x.npy[..., 0] reach"
        )

    def test_numbers_too_large_for_single_precision(self):
        line = f"{self.TYPE1} --precision single -o out.npy"
        self.assert_refused(f"{line} --scale 1e40", "x.npy gives a number that is too large")
        self.c[17] = 1e40j
        self.save("c", self.c)
        self.assert_refused(line, "c.npy gives a number that is too large for single")


class Commands(CommandTest):
    def test_status_counts_our_jobs(self):
        before = json.loads(self.output("status --json"))
        self.transform(self.TYPE1)
        after = json.loads(self.output("status --json"))
        self.assertEqual(after["server"], os.environ["NUFFT_SERVER"])
        self.assertEqual(after["device"], SETTINGS.device)
        self.assertGreater(after["jobs_done"], before["jobs_done"])
        self.assertIn(f"{after['server']} (chosen by NUFFT_SERVER)", self.output("status"))
        self.assertIn("server   embedded", self.output("status --server embedded"))

    def test_demo(self):
        text = self.output("demo --count 1e5")
        self.assertRegex(text, f"(?s)first call.*cached call.*device +{SETTINGS.device}")
        self.assertTrue(0 < float(re.search(r"error +(\S+),", text)[1]) <= 1e-12)

    def test_demo_fails_when_the_tolerance_is_missed(self):
        result = run("demo --count 1e4", FAULTY)
        self.assertEqual(result.returncode, 1)
        self.assertIn("above the tolerance", result.stderr)

    def test_progress_shows_only_at_a_terminal(self):
        line = f"{self.TYPE1} -o out.npy"
        self.assertEqual(run(line, FAULTY).stderr, "")
        screen, terminal = pty.openpty()
        subprocess.run([FAULTY, *line.split()], stderr=terminal, check=True)
        os.close(terminal)
        with open(screen, "rb", buffering=0) as shown:
            self.assertRegex(shown.read(4096), rb"\rtransforming: +\d+%.*\r\033\[K$")

    def test_help_and_version(self):
        self.assertIn("f[kx, ky, kz]", self.output("--help"))
        self.assertEqual(self.output("type1 -h"), self.output("help"))
        self.assertRegex(self.output("--version"), r"^nufft \d+\.\d+\.\d+\n$")

    def test_mistakes_on_the_command_line(self):
        whole = f"{self.TYPE1} -o out.npy"
        for line, words in [
            ("", "a command is needed"),
            ("type4", "'type4'"),
            (self.TYPE1, "--output is needed"),
            (f"{self.TYPE1} out.npy", "'out.npy' is one argument too many"),
            (f"{whole} --fast", "--fast is not understood"),
            (f"{whole} --tol", "--tol needs a value"),
            (f"{whole} --tol nan", "--tol must be"),
            (f"{whole} --scale pie", "--scale must be"),
            (f"{whole} --scale 1/0", "--scale must be"),
            (f"{whole} --server localhost:5555", '--server is "localhost:5555"'),
            (f"{whole} --sign 0", "--sign must be"),
            (f"{whole} --precision half", "double or single"),
            (f"{whole} -p x.npy", "--points is given twice"),
            (f"{whole} -x x.npy", "together"),
            (f"{whole} --json", "--json does not apply to type1"),
            ("type1 -p x.npy -m 8,-5 c.npy -o out.npy", "--modes must be"),
            ("type1 -p x.npy c.npy -o out.npy", "--modes is needed"),
            ("type2 -y x.npy c.npy -o out.npy", "-y needs -x"),
            ("type3 -p x.npy c.npy -o out.npy", "--targets is needed"),
            (f"{whole} -o other.npy", "--output is given twice"),
            (f"{whole} --real=yes", "--real takes no value"),
            (f"{whole} -q", "-q is not understood"),
            (f"{whole} --upsampfac 2", "--upsampfac needs --spread-only"),
            (f"{whole} --spread-only nfft", '--spread-only is "nfft", but must be one of'),
            ("density -p x.npy -m 8,5 c.npy -o out.npy", "one argument too many"),
            ("cancel me", "a client's number"),
            ("keygen", "the file for the keys is missing"),
            ("demo --count 0", "--count must be"),
        ]:
            self.assert_refused(line, words, status=2)


if __name__ == "__main__":
    with private_daemon():
        unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], verbosity=2)
