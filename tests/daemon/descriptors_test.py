"""A daemon whose clients want more descriptors than it has refuses them, and serves the others."""

import signal
import socket
import time
import unittest
import urllib.request

from harness import NUFFT, NUFFTD, PATIENCE, SIZE, Case, needs_metrics, problem, request

LIMIT = 64
REFUSAL = (
    "no file descriptor left for another connection; its limit on open files (ulimit -n) is 64"
)


@needs_metrics
class Descriptors(Case):
    def setUp(self):
        super().setUp()
        self.config.touch()
        arguments = ("--insecure", "--metrics", "127.0.0.1:0", "--config", self.config)
        self.tcp = self.start_with_tcp(*arguments, program=("prlimit", f"-n{LIMIT}", NUFFTD))
        self.metrics = int(self.daemon.log.split("on port ")[1].split()[0])
        self.plan = self.bind(self.connect())
        self.crowd = []

    def tearDown(self):
        """The first client was served throughout, and there is room again once the crowd leaves."""
        self.plan()
        self.reload("")
        for member in self.crowd:
            member.close()
        deadline = time.monotonic() + PATIENCE
        while self.try_local()["status"]:
            self.assertLess(time.monotonic(), deadline)
        self.await_figure("clients", 2)
        super().tearDown()

    def try_local(self):
        """Closes the connection again, and returns the answer to its first request."""
        client = self.connect_local()
        with client.socket:
            client.share(0, 4096)
            return client.receive()[0]

    def fill(self):
        """Adds served connections until one is refused."""
        for _ in range(LIMIT):
            client = self.connect_local()
            self.crowd.append(client.socket)
            client.ask("share", segment=0)
            if REFUSAL in client.receive()[0]["message"]:
                return
        self.fail("no connection was refused")

    def test_every_kind_of_client_is_told_why(self):
        self.fill()
        for endpoint in (f"ipc://{self.path}", self.tcp):
            command = (NUFFT, "demo", "--count", "100", "--server", endpoint)
            self.assertIn(REFUSAL, self.run_program(1, *command))
            client = self.connect(endpoint)
            request(client, *problem(10))
            self.assert_done(client, SIZE, REFUSAL)
            client.socket.close()
        self.daemon.await_line("refused a request: the server has no file descriptor")

    def test_it_can_still_be_watched(self):
        self.fill()
        self.assertEqual(self.status()["handles"], 1)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.metrics}/metrics", timeout=PATIENCE) as page:
            self.assertIn(b"\nnufft_handles 1\n", page.read())

    def test_a_burst_on_the_local_socket_is_answered_one_by_one(self):
        self.fill()
        burst = [self.connect_local() for _ in range(LIMIT)]
        for client in burst:
            client.share(0, 4096)
        for client in burst:
            self.assert_done(client, SIZE, REFUSAL)

    def test_silent_connections_at_every_socket_at_once_do_no_harm(self):
        # Stopped, so that it finds them all waiting.
        self.daemon.process.send_signal(signal.SIGSTOP)
        for family, address, count in (
            (socket.AF_UNIX, str(self.path), 2 * LIMIT),
            (socket.AF_INET, ("127.0.0.1", int(self.tcp.split(":")[2])), LIMIT),
            (socket.AF_INET, ("127.0.0.1", self.metrics), 8),
        ):
            for _ in range(count):
                self.crowd.append(socket.socket(family))
                self.crowd[-1].connect(address)
        self.daemon.process.send_signal(signal.SIGCONT)
        self.daemon.await_line(r"closed \d+ unanswered")
        self.assertIn(REFUSAL, self.try_local()["message"])

    def test_segments_that_no_job_has_mapped_are_limited(self):
        client = self.connect_local()
        self.crowd.append(client.socket)
        for number in range(1, LIMIT):
            client.share(number, 4096)
            if (done := client.receive()[0])["status"]:
                break
        self.assertEqual(done["status"], SIZE)
        self.assertIn("no file descriptor left for more shared memory", done["message"])
        self.assertIn(REFUSAL, self.try_local()["message"])


if __name__ == "__main__":
    unittest.main()
