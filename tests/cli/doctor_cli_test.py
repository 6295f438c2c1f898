"""`nufft doctor`, on a stand-in driver and daemons of its own. Takes cli_test.py's arguments."""

import contextlib
import grp
import os
import shutil
import socket
import subprocess
import sys
import unittest
from pathlib import Path

from cli_test import BUILD, NUFFT, UNITTEST_ARGUMENTS, CommandTest, run

# The system's daemon and configuration are out of sight in here.
PRIVATE = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /run && exec "$@"', "sh"]
NOBODY = 65534


class Doctor(CommandTest):
    def setUp(self):
        super().setUp()
        self.here = Path.cwd()
        hidden = ("NUFFT_", "CUDA_")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)} | {
            "LD_LIBRARY_PATH": str(BUILD / "tests/doctor"),
            "FAKE_RESULT": "100",
            "NUFFT_SERVER": "embedded",
            "XDG_RUNTIME_DIR": str(self.here),
        }

    def assert_says(self, *phrases, status=0, command=(NUFFT, "doctor"), user=None, **settings):
        result = subprocess.run(
            command,
            env=self.environment | settings,
            capture_output=True,
            text=True,
            check=False,
            **(user or {}),
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        for phrase in phrases:
            self.assertRegex(result.stdout, phrase)
        return result.stdout

    @contextlib.contextmanager
    def daemon(self, *arguments):
        """Gives its endpoint."""
        command = [BUILD / "bin/nufftd", "--device", "cpu", *arguments]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE) as daemon:
            try:
                yield next(line for line in daemon.stderr if b"ready" in line).split()[-1].decode()
            finally:
                daemon.terminate()

    def test_faults_of_the_driver(self):
        Path("libcuda.so.1").touch()
        works = "result +calls on host arrays work, inside the process, on cpu"
        self.assert_says("driver +none .*\n +-> .*install", works, LD_LIBRARY_PATH=str(self.here))
        self.assert_says("supports CUDA 13.1\ncard +none.*\n +-> ", works)
        self.assert_says('CUDA_VISIBLE_DEVICES=""\n +-> unset', works, CUDA_VISIBLE_DEVICES="")
        self.assert_says("doctor/libcuda.so.1 is the toolkit's stub", works, FAKE_RESULT="34")
        self.assert_says("not match the kernel's module\n +-> reboot", status=1, FAKE_RESULT="803")
        self.assert_says("CUDA error 802\n.*fabricmanager", status=1, FAKE_RESULT="802")

    def test_a_card_that_is_not_used(self):
        self.environment |= {"FAKE_RESULT": "0", "FAKE_CARD": "90"}
        # The stand-in lacks most of a driver, and a build may lack the back end.
        cause = "library .*(CUDA back end cannot be loaded|driver is too old)"
        self.assert_says("card +cuda:0 is Fake 0, sm_90\nlibrary", cause, status=1)
        self.assert_says("runs on cpu.*\n +-> .*unset NUFFT_DEVICE", NUFFT_DEVICE="cpu")
        text = self.assert_says("sm_61\n +-> it is older", FAKE_CARD="61", NUFFT_DEVICE="cpu")
        self.assertNotIn("to use the GPU", text)
        with self.daemon() as endpoint:
            self.assert_says(
                "restart it with --device", "through the daemon", NUFFT_SERVER=endpoint
            )

    def test_what_chose_the_server(self):
        self.assert_says("since NUFFT_SERVER says embedded")
        self.assert_says("since --server says", command=(NUFFT, "doctor", "--server", "embedded"))
        absent = f"ipc://{self.here}/absent"
        self.assert_says("result +cannot reach .*is nufftd running", status=1, NUFFT_SERVER=absent)

    def test_the_search_for_a_daemon(self):
        if subprocess.run([*PRIVATE, "true"], check=False).returncode:
            self.skipTest("there are no user namespaces")
        if Path("/etc/nufft/client.conf").exists():
            self.skipTest("this machine names a server")
        search = {"command": [*PRIVATE, NUFFT, "doctor"], "NUFFT_SERVER": ""}
        self.assert_says(
            f"none at ipc://{self.here}", "none at ipc:///run", "start nufftd", **search
        )
        with self.daemon():
            text = self.assert_says("chosen by the user's daemon", "through the daemon", **search)
            self.assertNotIn("restart", text)
            Path("nufft").chmod(0o777)
            self.assert_says("passed over: .*no one else can write", "inside the process", **search)
            Path("nufft").chmod(0o700)
        with socket.socket(socket.AF_UNIX) as left:
            left.bind("nufft/nufftd.sock")
        self.assert_says("nufftd.sock has stopped", **search)

    @unittest.skipIf(os.geteuid(), "only root can act as other users")
    def test_the_group(self):
        self.here.chmod(0o755)
        shutil.copytree(BUILD / "lib", "lib", ignore=shutil.ignore_patterns("nufft", "*.a"))
        os.mkdir("bin")
        shutil.copy(NUFFT, "bin")
        stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        options = {"command": ["bin/nufft", "doctor"], "user": stranger, "status": 1}
        listen, group = ("--listen", f"ipc://{self.here}/socket"), grp.getgrgid(0).gr_name
        with self.daemon(*listen) as endpoint:
            self.assert_says("give the daemon a group", NUFFT_SERVER=endpoint, **options)
        with self.daemon(*listen, "--group", group) as endpoint:
            self.assert_says(f"usermod -aG {group} ", NUFFT_SERVER=endpoint, **options)
            # In the user's own group, as far as the database knows, but not since logging in.
            os.chown("socket", 0, NOBODY)
            stranger["group"] = NOBODY - 1
            self.assert_says("has joined it since logging in", NUFFT_SERVER=endpoint, **options)

    def test_keys(self):
        server, known, unknown = (run(f"keygen {name}").stdout.strip() for name in "abc")
        Path("conf").write_text(f"listen = tcp://127.0.0.1:*\nkey = a\n[clients]\nb = {known}\n")
        with self.daemon("--config", "conf") as endpoint:
            self.environment["NUFFT_SERVER"] = endpoint
            self.assert_says("result .*needs? keys", status=1)
            self.environment["NUFFT_SERVER_KEY"] = server
            self.assert_says(f"key is {known}", "through the daemon", NUFFT_CLIENT_KEY="b")
            self.assert_says(f"to admit {unknown}", status=1, NUFFT_CLIENT_KEY="c")
            Path("b").chmod(0o644)
            self.assert_says("key .*chmod 600", status=1, NUFFT_CLIENT_KEY="b")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *UNITTEST_ARGUMENTS], verbosity=2)
