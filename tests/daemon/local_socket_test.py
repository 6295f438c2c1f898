"""The local socket: which segments and places the daemon takes, and which it refuses."""

import os
import unittest

from harness import MEMORY, PROTOCOL, SIZE, Case, phases, problem
from local_socket_client import F_SEAL_SHRINK

# isort: split
import numpy as np

RING = 8 * 4096


class Segments(Case):
    def setUp(self):
        super().setUp()
        self.start("--user-pinned", "64M", "--user-connections", "3")
        self.client, self.ring = self.connect_with_ring()

    def connect_with_ring(self):
        client = self.connect_local()
        return client, self.share(client, 0, RING)

    def share(self, client, number, size):
        memory = client.share(number, size)
        self.assertEqual(client.receive()[0]["status"], 0)
        return memory

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.daemon.process.pid}/fd"))

    def test_places_and_chunks_mix_and_only_the_output_is_written(self):
        parameters, inputs = problem(600)
        memory = self.share(self.client, 7, 8192)
        memory[:] = before = inputs["x"].tobytes().ljust(8192, b"\xee")
        self.client.run(parameters, inputs, x=(7, 0), f=(7, 5001))
        values = inputs["c"].tobytes()
        for offset in range(0, len(values), 4096):
            piece = values[offset : offset + 4096]
            self.ring[offset : offset + len(piece)] = piece
            self.client.send("chunk", array="c", offset=offset, bytes=len(piece))
        while (header := self.client.receive()[0])["kind"] != "done":
            self.assertEqual(header["kind"], "credit")
        self.assertEqual(header["status"], 0, header)
        f = np.frombuffer(memory[5001:5129], complex)
        self.assert_close(f, phases(inputs["x"]) @ inputs["c"])
        self.assertEqual(memory[:5001] + memory[5129:], before[:5001] + before[5129:])

    def test_a_place_must_lie_in_a_segment_of_the_session(self):
        job = problem(10)
        self.share(self.client, 7, 4096)
        for status, cause, places in (
            (SIZE, "80 bytes from offset 4017", {"x": (7, 4017)}),
            (SIZE, "from offset -1", {"x": (7, -1)}),
            (SIZE, "its segment has 4096", {"f": (7, 2**63 - 1)}),
            (PROTOCOL, "segment 8", {"x": (8, 0)}),
            (PROTOCOL, "no such array", {"q": (7, 0)}),
        ):
            self.client.run(*job, **places)
            self.assert_done(self.client, status, cause)
        stranger, _ = self.connect_with_ring()
        stranger.run(*job, f=(7, 0))
        self.assert_done(stranger, PROTOCOL, "cannot reach")
        self.client.ask("unshare", segment=7)
        self.client.run(*job, x=(7, 0))
        self.assert_done(self.client, PROTOCOL, "cannot reach")

    def test_only_a_sealed_memfd_within_the_limit_is_taken(self):
        before = self.descriptors()
        self.client.share(1, 4096, seals=0)
        self.assert_done(self.client, PROTOCOL, "sealed against shrinking")
        with open(self.folder / "file", "w+b") as file:
            file.truncate(4096)
            for descriptors in ([], [file.fileno()], [file.fileno()] * 5):
                self.client.ask("share", descriptors, segment=1)
                self.assert_done(self.client, PROTOCOL, "memfd")
        self.client.share(1, 61 << 20)
        self.assert_done(self.client, MEMORY, "65 MiB; the server's limit, user-pinned, is 64")
        self.client.ask("status")
        self.assertEqual(self.client.receive()[0]["figures"]["pinned_bytes"], 4 << 20)
        self.assertEqual(self.descriptors(), before)
        self.client.share(1, 4096, seals=F_SEAL_SHRINK | 0x10)  # and against future writes
        self.client.receive()
        self.client.run(*problem(10), x=(1, 0))
        self.assert_done(self.client, MEMORY, "cannot map")

    def test_a_job_needs_a_ring_and_a_packet_must_be_a_header(self):
        bare = self.connect_local()
        bare.run(*problem(10))
        self.assert_done(bare, PROTOCOL, "share its ring")
        bare.socket.send(bytes(5000))
        self.assert_done(bare, PROTOCOL, "header")

    def test_a_client_that_never_reads_loses_its_connection(self):
        self.client.run(*problem(10))
        self.await_figure("jobs_active", 1)
        with self.assertRaises(ConnectionError):
            for _ in range(100_000):
                self.client.ask("status")
        self.await_figure("jobs_active", 0)
        self.await_figure("pinned_bytes", 0)

    def test_connections_are_limited(self):
        others = [self.connect_with_ring()[0] for _ in range(2)]
        fourth = self.connect_local()
        fourth.share(0, RING)
        self.assert_done(fourth, SIZE, "come to 4; the server's limit, user-connections, is 3")
        idle = [self.connect_local() for _ in range(100)]
        self.assertEqual(idle[-1].socket.recv(1), b"")
        for client in idle + others:
            client.socket.close()
        self.await_figure("pinned_bytes", 4 << 20)
        self.share(fourth, 0, RING)


if __name__ == "__main__":
    unittest.main()
