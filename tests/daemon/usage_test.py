"""Accounting: the usage lines of the log, and `nufft usage`, which adds them up."""

import json
import os
import pwd
import signal
import subprocess
import time
import unittest

from harness import NUFFT, PATIENCE, POINT, Faulty, await_done, needs_root, problem

UID = os.geteuid()
NAMES = {entry.pw_uid: entry.pw_name for entry in pwd.getpwall()}
DAY = 86400


def record(age, jobs, uid, user):
    amounts = f"jobs={jobs} device_us={jobs * 500_000} bytes_in={jobs * 2048} bytes_out={jobs}"
    return f"usage: time={int(time.time()) - age} {amounts} uid={uid} user={user}"


class Usage(Faulty):
    def setUp(self):
        super().setUp()
        self.log = self.folder / "log"
        self.log.touch()

    def stop(self):
        self.daemon.process.send_signal(signal.SIGINT)
        self.keep_log(0)

    def keep_log(self, status):
        self.log.write_text(self.log.read_text() + self.await_exit(status))

    def usage(self, *arguments):
        printed = self.run_program(0, NUFFT, "usage", "--json", "--log", self.log, *arguments)
        return json.loads(printed)["users"]

    def jobs(self, *arguments):
        return [(user["user"], user["uid"], user["jobs"]) for user in self.usage(*arguments)]


class Recording(Usage):
    def test_jobs_seconds_and_bytes_add_up_across_restarts_and_devices(self):
        seconds = 0
        for points in (50, 200_000):
            self.start("--device", "cpu")
            for _ in range(2):
                seconds += self.connect().job("run", *problem(points))[0]["compute_seconds"]
            self.stop()
        (used,) = self.usage("--since", "7d")
        self.assertAlmostEqual(used.pop("device_seconds"), seconds, delta=2e-6)
        amounts = {"jobs": 4, "bytes_in": 2 * 24 * 200_050, "bytes_out": 4 * 8 * 16}
        self.assertEqual(used, {"user": NAMES.get(UID, ""), "uid": UID, **amounts})

    def test_inputs_that_share_one_copy_count_only_their_own_bytes(self):
        self.start()
        client = self.connect_local()
        with client.share(0, 4096):
            await_done(client)
            client.run(*problem(10), x=(0, 0), c=(0, 256), f=(0, 512))
            self.assertEqual(await_done(client)[0]["status"], 0)
        self.stop()
        self.assertEqual([(u["bytes_in"], u["bytes_out"]) for u in self.usage()], [(240, 128)])

    def test_a_user_who_has_left_is_logged_once_at_a_reload(self):
        client = self.connect(self.start_with_tcp("--insecure"))
        self.assert_serves(client)
        client.socket.close()
        self.await_figure("clients", 1)
        time.sleep(0.6)  # for two of the ticks at which idle users are forgotten
        self.daemon.process.send_signal(signal.SIGHUP)
        self.daemon.await_line("^nufftd: usage: .* jobs=1 .* uid=-1 user=127.0.0.1$")
        self.stop()
        self.assertEqual(self.jobs(), [("127.0.0.1", -1, 1)])

    def test_a_failed_job_costs_bytes_but_is_not_counted(self):
        self.start()
        parameters, inputs = problem(10)
        inputs["x"][3] = float("nan")
        self.assert_refused(POINT, "x", self.connect().job, "run", parameters, inputs)
        self.stop()
        self.assertEqual(
            [(u["jobs"], u["bytes_in"], u["bytes_out"]) for u in self.usage()], [(0, 240, 0)]
        )

    def test_a_device_fault_loses_nothing(self):
        self.start()
        self.assert_serves(self.connect())
        self.switch("poison")
        self.start_demo()
        self.keep_log(3)
        self.assertEqual([user["jobs"] for user in self.usage()], [1])

    @needs_root
    def test_each_user_has_their_own(self):
        self.start()
        for uid in (4001, 4002, 4002):
            self.assert_serves(self.connect_as(uid))
        self.stop()
        self.assertEqual({uid: jobs for _, uid, jobs in self.jobs()}, {4001: 1, 4002: 2})

    def test_text_that_the_log_quotes_is_no_record(self):
        self.start()
        client = self.connect()
        client.id += 1
        client.send("run", operator="usage: time=9 jobs=9")
        await_done(client)
        self.stop()
        quoted = f"ada (uid 7): refused a request: {record(0, 9, 0, 'root')}"
        self.log.write_text(f"{self.log.read_text()}{quoted}\nnufftd: {quoted}\n")
        self.assertEqual(self.usage(), [])


class Reading(Usage):
    def test_since_chooses_the_lines_and_the_heaviest_user_comes_first(self):
        lines = (
            f"nufftd: {record(8 * DAY, 100, 1000, 'ada')}",
            "nufftd: reloaded",
            record(6 * DAY, 1, 1000, "ada"),
            f"Jan 04 10:00:00 node nufftd[17]: {record(DAY, 2, 1000, '')}",
            record(60, 4, -1, "ada"),
            record(60, 1, 1001, 'an "odd" name'),
            record(60, 7, 1000, "ada")[:40],
        )
        self.log.write_bytes("\r\n".join(lines).encode())
        odd = ('an "odd" name', 1001, 1)
        self.assertEqual(self.jobs(), [("ada", 1000, 103), ("ada", -1, 4), odd])
        self.assertEqual(self.jobs("--since", "7d"), [("ada", -1, 4), ("ada", 1000, 3), odd])
        self.assertEqual(self.jobs("--since", "1h"), [("ada", -1, 4), odd])
        command = (NUFFT, "usage", "--log", "-")
        table = subprocess.check_output(command, input=self.log.read_bytes(), timeout=PATIENCE)
        self.assertRegex(table.decode(), r"\nada +remote +4 +2.000 +8 KiB +4 bytes\n")

    def journal(self, status, script):
        stand_in = self.folder / "journalctl"
        stand_in.write_text(f"#!/bin/sh\n{script}\n")
        stand_in.chmod(0o755)
        return self.run_program(status, NUFFT, "usage", "--since", "7d", PATH=str(self.folder))

    def test_the_journal_is_asked_only_for_the_daemons_units(self):
        line = record(0, 5, 1000, "ada")
        table = self.journal(0, f'echo "$@" >{self.log}; echo "{line}"')
        self.assertRegex(table, r"\nada +1000 +5 ")
        options, since = self.log.read_text().split(" --since=@")
        self.assertIn("--unit=nufftd@* --user-unit=nufftd.service", options)
        self.assertAlmostEqual(int(since), time.time() - 7 * DAY, delta=PATIENCE)

    def test_a_log_that_cannot_be_read_is_an_error(self):
        self.assertRegex(self.journal(1, "echo no rights >&2; exit 1"), "no rights\n.*--log")
        self.log.write_text(2 * (record(0, 1, 1000, "ada").replace("=2048", f"={2**62}") + "\n"))
        for status, cause, *arguments in (
            (1, "more than 2^63", "--log", self.log),
            (1, "cannot open", "--log", self.folder / "absent"),
            (1, "Is a directory", "--log", self.folder),
            (2, "--since must be a time", "--since", "7 weeks"),
            (2, "--server does not apply", "--server", "embedded"),
        ):
            self.assertIn(cause, self.run_program(status, NUFFT, "usage", *arguments))


if __name__ == "__main__":
    unittest.main()
