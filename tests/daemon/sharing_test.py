"""Limits, the queue for memory, leases and cancelling."""

import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import (
    ARGUMENT,
    CANCELLED,
    LOST,
    MEMORY,
    NUFFT,
    PROTOCOL,
    SIZE,
    Case,
    Faulty,
    await_done,
    needs_root,
    problem,
    request,
)
from protocol_client import CHUNK, declare

# isort: split
import numpy as np


class Limits(Case):
    def test_each_limit_gives_the_figures_and_a_reload_changes_it(self):
        self.config.write_text("user-request = 2M\nuser-points = 1M\nuser-jobs = 2")
        self.start("--config", self.config)
        client, other = self.connect(), self.connect()
        request(client, *problem(100_000))
        self.assert_done(client, MEMORY, "2.289 MiB; the server's limit, user-request, is 2 MiB")
        self.bind(client, 100_000)
        self.assert_refused(MEMORY, "1.526 MiB.*user-points, is 1 MiB", self.bind, other, 100_000)
        client.socket.close()
        self.await_figure("handles", 0)
        self.bind(other, 100_000)()
        for _ in range(3):
            request(other, *problem(10))
        self.assert_done(other, SIZE, "would come to 3; the server's limit, user-jobs, is 2")
        self.reload("")
        self.assert_serves(other, 100_000)

    @needs_root
    def test_one_users_excess_costs_another_nothing(self):
        self.start("--user-jobs", "1")
        greedy, modest = self.connect_as(4000), self.connect_as(4001)
        for _ in range(2):
            request(greedy, *problem(10))
        self.assert_done(greedy, SIZE, "user-jobs")
        self.assert_serves(modest)


class Memory(Case):
    """The demo of this many points fits the budget once, but not twice."""

    points = 1_000_000

    def setUp(self):
        super().setUp()
        self.start("--memory", "64M")

    def demo(self, status=0, points=points):
        return self.run_program(status, NUFFT, "demo", "--count", str(points))

    def hold_memory(self):
        """A job that has its arrays, and waits for its client."""
        client = self.connect()
        request(client, *problem(2 * self.points))
        client.send("chunk", [bytes(CHUNK)], array="x", offset=0)
        self.assertEqual(client.receive()[0]["kind"], "credit")
        return client

    def test_jobs_that_do_not_fit_together_all_run(self):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(self.demo, [0] * 6))
        figures = self.status()
        self.assertEqual((figures["jobs_done"], figures["jobs_failed"]), (12, 0))
        self.assertLessEqual(figures["memory_peak"], 64 << 20)

    def test_a_job_waits_for_room_and_small_ones_pass_it(self):
        holder = self.hold_memory()
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(self.demo)
            self.await_figure("jobs_queued", 1)
            self.assert_serves(self.connect())
            holder.send("cancel")
            waiting.result()

    def test_a_silent_client_gives_way_and_is_told_to_try_again(self):
        holder = self.hold_memory()
        self.demo()
        self.assertEqual(self.assert_done(holder, MEMORY, "was silent")["retry"], 1)

    def test_a_job_that_can_never_fit_is_refused(self):
        self.assertIn("the limit is 64 MiB", self.demo(1, 2_500_000))
        self.assertIn("user-request, is 64 MiB", self.demo(1, 3_000_000))


class SmallArrays(Faulty):
    """Type 3 jobs whose arrays are small, and whose grid fits the budget once but not twice."""

    def start_job(self, extent, **keys):
        x = np.linspace(-3, 3, 20_000)
        inputs = {"x": x, "y": x, "s": extent / 3 * x, "t": extent / 3 * x, "c": x + 0j}
        parameters = {"type": 3, "dim": 2, "tol": 1e-10, "points": x.size, "targets": x.size}
        client = self.connect()
        client.id += 1
        keys.update(operator="nufft", parameters=parameters, arrays=declare(inputs))
        client.send("run", [array.tobytes() for array in inputs.values()], **keys)
        return client

    def start_stuck_job(self, extent, budget):
        self.start("--memory", budget, OMP_NUM_THREADS="2")
        self.switch("slow_compute")
        stuck = self.start_job(extent)
        self.daemon.await_line("^computing")
        return stuck

    def assert_waits_for(self, stuck, waiting):
        self.await_figure("jobs_queued", 1)
        self.switch("slow_compute", False)
        self.assertEqual([await_done(client)[0]["status"] for client in (stuck, waiting)], [0, 0])

    def assert_told(self, alone, client):
        done = self.assert_done(client, MEMORY, "more memory")
        self.assertEqual((done["retry"], done["alone"]), (1, alone))

    def test_a_job_waits_for_one_whose_workspace_proved_large(self):
        stuck = self.start_stuck_job(400, "150M")
        self.assert_told(1, self.start_job(400))
        self.assert_waits_for(stuck, self.start_job(400, alone=1))

    def test_a_job_with_no_room_beside_small_ones_waits_for_them_too(self):
        stuck = self.start_stuck_job(300, "90M")
        self.assert_told(2, self.start_job(300, alone=1))
        waiting = self.start_job(300, alone=2)
        self.await_figure("jobs_queued", 1)
        late = self.start_job(1)
        self.await_figure("jobs_queued", 2)
        late.socket.close()
        self.assert_waits_for(stuck, waiting)
        self.assert_done(self.start_job(1, alone=3), PROTOCOL, "alone is 3")


class Tenure(Case):
    def test_only_a_remote_client_has_a_lease(self):
        tcp = self.start_with_tcp("--insecure", "--lease", "2s")
        remote = self.connect(tcp)
        local_plan, remote_plan = self.bind(self.connect()), self.bind(remote)
        self.daemon.await_line(r"the lease of client \d+ \(127.0.0.1\) ran out")
        self.assert_refused(LOST, "lease ran out", remote_plan)
        self.bind(remote)()
        time.sleep(0.5)
        local_plan()

    def test_an_administrator_cancels_one_client(self):
        self.start()
        victim, bystander = self.connect(), self.connect()
        lost, kept = self.bind(victim), self.bind(bystander)
        request(victim, *problem(10))
        self.await_figure("jobs_active", 1)
        (entry,) = [entry for entry in self.status()["client_list"] if entry["jobs_active"]]
        self.assertEqual((entry["handles"], entry["jobs_done"]), (1, 1))
        self.assertRegex(self.run_program(0, NUFFT, "status"), rf"\n +{entry['number']} .* 64 KiB")
        self.run_program(0, NUFFT, "cancel", str(entry["number"]))
        self.assert_done(victim, CANCELLED, "cancelled this client")
        self.assert_refused(LOST, "cancelled", lost)
        kept()
        self.assertIn("no client 999", self.run_program(1, NUFFT, "cancel", "999"))
        self.assertIn("a client's number", self.run_program(2, NUFFT, "cancel", "ada"))

    @needs_root
    def test_a_user_cancels_only_their_own(self):
        self.start()
        owner, stranger, sibling = (self.connect_as(user) for user in (4000, 4001, 4000))
        plan = self.bind(owner)
        (number,) = [entry["number"] for entry in self.status()["client_list"] if entry["handles"]]
        stranger.send("evict", client=number)
        self.assert_done(stranger, ARGUMENT, "another user's")
        plan()
        sibling.send("evict", client=number)
        self.assertEqual(await_done(sibling)[0]["status"], 0)
        self.assert_refused(LOST, "no handle", plan)


if __name__ == "__main__":
    unittest.main()
