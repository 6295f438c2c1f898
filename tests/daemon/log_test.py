"""What the log says of users and of their refused requests."""

import os
import pwd
import re
import unittest

from harness import ARGUMENT, MEMORY, NUFFT, POINT, Faulty, needs_root, problem, request

UID = os.geteuid()
NAMES = {entry.pw_uid: entry.pw_name for entry in pwd.getpwall()}
ME = re.escape(f"{NAMES[UID]} (uid {UID})" if UID in NAMES else f"uid {UID}")


class Log(Faulty):
    def be_refused(self, client):
        request(client, *problem(1000))
        self.assert_done(client, MEMORY, "user-request")

    def test_a_refusal_and_a_failure_name_the_user_and_the_cause(self):
        tcp = self.start_with_tcp("--insecure", "--user-request", "8K")
        self.be_refused(self.connect())
        self.daemon.await_line(f"^nufftd: {ME}: refused a request: .* user-request, is 8 KiB$")
        self.be_refused(self.connect(tcp))
        self.daemon.await_line("^nufftd: 127.0.0.1: refused a request")
        parameters, inputs = problem(10)
        inputs["x"][3] = float("nan")
        self.assert_refused(POINT, "x", self.connect().job, "run", parameters, inputs)
        self.daemon.await_line(rf"^nufftd: {ME}: a job failed: x\[3\]")

    def test_cancelling_names_both_users(self):
        self.start()
        self.bind(self.connect())
        self.run_program(0, NUFFT, "cancel", "1")
        self.daemon.await_line(f"^nufftd: {ME}: client 1 was cancelled by {ME}$")

    def test_a_clients_text_stays_text(self):
        self.start()
        client = self.connect()
        client.id += 1
        client.send("run", operator="%s\n<3>\x1b[2J\u2028", parameters={}, arrays=[])
        self.assert_done(client, ARGUMENT, "")
        self.daemon.await_line(re.escape("%s?<3>?[2J???"))

    def test_a_name_service_that_hangs_delays_no_request(self):
        self.switch("hung_names")
        self.start("--user-request", "8K")
        self.be_refused(self.connect())
        self.assert_serves(self.connect())
        self.daemon.await_line(f"^nufftd: uid {UID}: refused a request")

    @needs_root
    def test_one_users_refusals_are_counted_past_a_few_and_hide_no_one_elses(self):
        self.start("--user-request", "8K")
        noisy, quiet = self.connect_as(4000), self.connect_as(4001)
        for client in [noisy] * 200 + [quiet]:
            self.be_refused(client)
        self.tearDown()
        log, self.daemon = self.daemon.log, None
        logged = len(re.findall(r"uid 4000\)?: refused", log))
        counted = sum(map(int, re.findall(r"uid 4000\)?: further refusals .*: (\d+)", log)))
        self.assertEqual(logged + counted, 200)
        self.assertLess(logged, 100)
        self.assertRegex(log, r"uid 4001\)?: refused")


if __name__ == "__main__":
    unittest.main()
