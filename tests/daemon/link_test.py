"""Encrypted TCP between two network namespaces, over a link that loses packets or goes dead."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import NUFFT, NUFFTD, Case

SERVER, CLIENT = f"nufft-server-{os.getpid()}", f"nufft-client-{os.getpid()}"
LEAK_OPTIONS = f"print_suppressions=0:suppressions={Path(__file__).with_name('link_leaks.txt')}"


def inside(namespace, *command):
    return ("ip", "netns", "exec", namespace, *command)


def can_make_namespaces():
    if not (shutil.which("ip") and shutil.which("nft")):
        return False
    made = subprocess.run(("ip", "netns", "add", SERVER), check=False).returncode == 0
    if not made:
        return False
    trial = subprocess.run(inside(SERVER, "nft", "add table inet trial"), check=False)
    subprocess.run(("ip", "netns", "delete", SERVER), check=True)
    return trial.returncode == 0


class Link(Case):
    def setUp(self):
        super().setUp()
        for namespace in (SERVER, CLIENT):
            self.run_program(0, "ip", "netns", "add", namespace)
            self.addCleanup(subprocess.run, ("ip", "netns", "delete", namespace), check=True)
        pair = f"link add wire type veth peer name wire netns {CLIENT}"
        self.run_program(0, "ip", "-n", SERVER, *pair.split())
        for host, namespace in enumerate((SERVER, CLIENT), 1):
            # One segment at a time, so that a loss is of one packet, as on a real link.
            for step in (f"address add 192.0.2.{host}/24 dev", "link set gso_max_segs 1 up dev"):
                self.run_program(0, "ip", "-n", namespace, *step.split(), "wire")

    def start_server(self, **environment):
        keys = [self.run_program(0, NUFFT, "keygen", self.folder / n).strip() for n in "ab"]
        self.config.write_text(f"key = {self.folder}/a\n[clients]\nlaptop = {keys[1]}")
        options = {"address": "192.0.2.1:*", "program": inside(SERVER, NUFFTD), **environment}
        tcp = self.start_with_tcp("--config", self.config, **options)
        self.remote = {
            "NUFFT_SERVER": tcp,
            "NUFFT_SERVER_KEY": keys[0],
            "NUFFT_CLIENT_KEY": str(self.folder / "b"),
        }

    def lose(self, percent):
        rules = f"""flush ruleset; table inet link {{ chain loss {{
            type filter hook input priority 0; numgen random mod 1000 <= {10 * percent - 1} counter drop;
        }}; }}"""
        for namespace in (SERVER, CLIENT):
            self.run_program(0, *inside(namespace, "nft", rules if percent else "flush ruleset"))

    def demo(self, status, points, patience="50"):
        command = inside(CLIENT, NUFFT, "demo", "--count", str(points))
        return self.run_program(status, *command, **self.remote, NUFFT_TIMEOUT=patience)

    def test_a_lossy_link_gives_the_right_answer(self):
        self.start_server()
        self.lose(2)
        self.demo(0, 100_000)
        counted = self.run_program(0, *inside(SERVER, "nft", "list ruleset"))
        self.assertGreater(int(re.search(r"packets (\d+)", counted)[1]), 10)

    def test_a_link_that_dies_in_a_transfer_gives_an_error(self):
        self.start_server(LSAN_OPTIONS=LEAK_OPTIONS)
        slow = "tc qdisc add dev wire root tbf rate 40mbit burst 64k limit 256k"
        self.run_program(0, *inside(CLIENT, *slow.split()))
        with ThreadPoolExecutor(1) as pool:
            demo = pool.submit(self.demo, 1, 2_000_000, "3")
            self.await_figure("jobs_active", 1)
            self.lose(100)
            self.assertIn("has not answered for 3 s", demo.result())
        self.lose(0)
        self.demo(0, 1000)


if __name__ == "__main__":
    if not can_make_namespaces():
        print("skipped: it needs root, network namespaces, ip and nft")
        sys.exit(77)
    unittest.main()
