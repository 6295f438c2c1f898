"""The wire protocol and the daemon's command line."""

import socket
import time
import unittest
from pathlib import Path

from harness import (
    ARGUMENT,
    CANCELLED,
    CONNECTION,
    LOST,
    MEMORY,
    NUFFT,
    POINT,
    PROTOCOL,
    SIZE,
    Case,
    await_done,
    needs_root,
    phases,
    problem,
    request,
)

# isort: split
import msgpack
import numpy as np
from protocol_client import CHUNK, declare


class Protocol(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.client = self.connect()

    def request(self, parameters, inputs, frames=(), client=None):
        request(client or self.client, parameters, inputs, frames)

    def assert_fails(self, status, cause):
        self.assert_done(self.client, status, cause)

    def assert_job_fails(self, client, status, cause, *job, **keys):
        self.assert_refused(status, cause, client.job, *job, **keys)

    def test_plans_and_large_arrays(self):
        parameters, inputs = problem(700_000)
        done, _ = self.client.job("bind", parameters, {"x": inputs["x"]})
        handle = {"epoch": done["epoch"], "handle": done["handle"]}
        matrix = phases(inputs["x"])
        f = self.client.job("apply", {}, {"c": inputs["c"]}, **handle)[1]["f"]
        self.assert_close(f[0], matrix @ inputs["c"])
        adjoint = ("apply", {"adjoint": True}, {"f": f})
        c = self.client.job(*adjoint, **handle)[1]["c"]
        self.assert_close(c[0], matrix.conj().T @ f[0])

        stranger, sibling = self.connect(), self.connect()
        stranger.id += 1
        stranger.send("release", **handle)
        self.assert_job_fails(stranger, LOST, "no handle", *adjoint, **handle)
        sibling.session = self.client.session
        np.testing.assert_array_equal(sibling.job(*adjoint, **handle)[1]["c"], c)
        self.client.send("release", **handle)
        self.assert_job_fails(self.client, LOST, "no handle", *adjoint, **handle)

    def test_a_small_one_shot_is_one_message_each_way(self):
        parameters, inputs = problem(10, tol=0)
        self.request(parameters, inputs, [a.tobytes() for a in inputs.values()])
        header, frames = await_done(self.client)
        self.assertEqual((header["kind"], header["status"]), ("done", 1))
        self.assert_close(np.frombuffer(frames[0], complex), phases(inputs["x"]) @ inputs["c"])

    def test_unreadable_headers(self):
        for header in (b"", b"\xdd\xff\xff\xff\xff", b"GET / HTTP/1.1", bytes(5000)):
            self.client.socket.send_multipart([header, *[b"frame"] * 20])
            self.assert_fails(PROTOCOL, "header")
        self.client.id = 5
        self.client.socket.send(msgpack.packb({"version": 3, "id": 5}))
        self.assert_fails(PROTOCOL, "version 3, but its receiver speaks version 1")
        self.client.send("done", status=0)
        self.assert_fails(PROTOCOL, "only the server")
        self.client.send("ping")
        self.assert_fails(CONNECTION, "no job 5")

    def test_impossible_jobs(self):
        parameters, inputs = problem(10)
        nan = np.where(np.arange(10) == 7, np.nan, inputs["x"])
        for status, cause, changes, arrays in (
            (ARGUMENT, "type is 4", {"type": 4}, {}),
            (SIZE, "points is 10000000000000000", {"points": 10**16}, {}),
            (SIZE, "c is declared as float64", {}, {"c": inputs["x"]}),
            (POINT, "7", {}, {"x": nan}),
            (MEMORY, "TiB", {"dim": 2, "modes": [1 << 20, 1 << 19]}, {"y": inputs["x"]}),
        ):
            job = ("run", {**parameters, **changes}, {**inputs, **arrays})
            self.assert_job_fails(self.client, status, cause, *job)

    def test_wrong_frames(self):
        parameters, inputs = problem(10)
        for status, cause, frames in (
            (SIZE, "has 80 bytes, but must have 160", [bytes(80), bytes(80)]),
            (SIZE, "has 2097152 bytes", [bytes(2 * CHUNK), bytes(160)]),
            (PROTOCOL, "1 array frames", [bytes(80)]),
            (PROTOCOL, "30 array frames", [bytes(80)] * 30),
        ):
            self.request(parameters, inputs, frames)
            self.assert_fails(status, cause)

    def test_no_byte_can_be_left_unwritten(self):
        job = problem(300_000)
        for status, cause, chunks in (
            (PROTOCOL, "starts at 0", [("x", CHUNK, CHUNK)]),
            (PROTOCOL, "starts at 1048576", [("x", 0, CHUNK), ("x", 0, CHUNK)]),
            (PROTOCOL, "starts at 0", [("x", -CHUNK, CHUNK)]),
            (SIZE, "has 8 bytes", [("x", 0, 8)]),
            (PROTOCOL, 'no input "f"', [("f", 0, 128)]),
        ):
            self.request(*job)
            for array, offset, size in chunks:
                self.client.send("chunk", [bytes(size)], array=array, offset=offset)
            self.assert_fails(status, cause)
        self.request(*job)
        self.client.send("credit", bytes=1)
        self.assert_fails(PROTOCOL, "credit")
        self.request(*job)
        self.client.send("cancel")
        self.assert_fails(CANCELLED, "cancelled")

    def test_reused_memory_shows_nothing_of_its_last_user(self):
        for modes in (8, 200_000):
            self.client.job("run", *problem(100, modes=[modes]))
            _, outputs = self.connect().job("run", *problem(0, modes=[modes]))
            self.assertEqual(outputs["f"].tobytes(), bytes(16 * modes))

    def test_output_waits_for_credit(self):
        parameters, inputs = problem(700_000, type=2)
        done, _ = self.client.job("bind", parameters, {"x": inputs["x"]})
        f = np.ones(8, complex)
        self.client.id += 1
        keys = {"operator": "nufft", "epoch": done["epoch"], "handle": done["handle"]}
        self.client.send("apply", [f.tobytes()], arrays=declare({"f": f}), **keys)
        offsets = []
        for expected in (8, 9):
            while len(offsets) < expected:
                if (header := self.client.receive()[0])["kind"] == "chunk":
                    offsets.append(header["offset"])
            time.sleep(0.3)
            self.client.send("ping")
            self.assertEqual(self.client.receive()[0]["kind"], "progress")
            self.client.send("credit", bytes=CHUNK)
        self.assertEqual(offsets, list(range(0, 9 * CHUNK, CHUNK)))

    @needs_root
    def test_a_token_serves_only_its_user(self):
        parameters, inputs = problem(10)
        done, _ = self.client.job("bind", parameters, {"x": inputs.pop("x")})
        handle = {"epoch": done["epoch"], "handle": done["handle"]}
        same, other = self.connect_as(0), self.connect_as(65534)
        same.session = other.session = self.client.session
        same.job("apply", {}, inputs, **handle)
        self.assert_job_fails(other, LOST, "no handle", "apply", {}, inputs, **handle)

    def test_jobs_in_flight_are_limited_and_die_with_their_client(self):
        for _ in range(9):
            self.request(*problem(10))
        self.assert_fails(SIZE, "8 jobs in flight")
        self.client.socket.close()
        self.client = self.connect()
        self.await_figure("jobs_active", 0)
        self.await_figure("memory_bytes", 0)

    def test_an_oversized_frame_costs_only_its_connection(self):
        sender = self.connect()
        self.request(*problem(10), client=sender)
        self.await_figure("jobs_active", 1)
        sender.send("chunk", [bytes(9 * CHUNK)], array="x", offset=0)
        self.await_figure("jobs_active", 0)

    def test_a_client_that_never_reads_is_dropped(self):
        deaf = self.connect()
        self.request(*problem(10), client=deaf)
        self.await_figure("jobs_active", 1)
        deaf.id += 1
        for _ in range(10_000):
            deaf.send("status")
        self.await_figure("jobs_active", 0)

    def test_clients_that_leave_at_once_are_forgotten(self):
        for _ in range(20):
            hasty = self.connect()
            self.request(*problem(10), client=hasty)
            hasty.socket.close(linger=1000)
        self.await_figure("jobs_failed", 20)
        self.await_figure("clients", 1)


class CommandLine(Case):
    def setUp(self):
        super().setUp()
        self.assertEqual(self.start(), [f"ipc://{self.path}"])

    def test_arguments(self):
        self.assert_exits(0, "--listen ENDPOINT", "--help")
        self.assert_exits(0, "protocol 1", "--version")
        self.assert_exits(2, "--lissen is not an option", "--lissen")
        self.assert_exits(2, "--listen needs a value", "--listen")
        self.assert_exits(2, "ipc://PATH", "--listen", "socket")
        self.assert_exits(2, "--insecure", "--listen", "tcp://127.0.0.1:*")
        self.assert_exits(1, "abacus", "--listen", f"ipc://{self.folder}/s", "--device", "abacus")

    def test_nothing_at_a_path_is_displaced(self):
        self.assert_exits(1, "another nufftd")
        notes = self.folder / "notes"
        notes.write_text("kept")
        self.assert_exits(1, "not a socket", "--listen", f"ipc://{notes}")
        self.assertEqual(notes.read_text(), "kept")
        with socket.socket(socket.AF_UNIX) as other:
            other.bind(str(self.folder / "other"))
            other.listen()
            self.assert_exits(1, "another program", "--listen", f"ipc://{self.folder}/other")

    def test_the_default_socket_is_private_and_is_found(self):
        self.assertEqual(self.path.stat().st_mode & 0o077, 0)
        if Path("/etc/nufft/client.conf").exists():
            self.skipTest("this machine's client.conf comes before the user's daemon")
        self.environment.pop("NUFFT_SERVER", None)
        self.assertIn(str(self.path), self.run_program(0, NUFFT, "status"))


if __name__ == "__main__":
    unittest.main()
