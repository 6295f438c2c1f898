"""ZeroMQ would abort a process that has too little left for its own threads and descriptors."""

import subprocess
import unittest

from harness import NUFFT, NUFFTD, Case, Daemon, needs_metrics


@needs_metrics
class Start(Case):
    def statuses(self, option, limits, *command):
        """The exit statuses under rising limits, up to the first that succeeds."""
        found = []
        for limit in limits:
            limited = ("prlimit", f"{option}={limit}", *command)
            done = subprocess.run(limited, env=self.environment, capture_output=True, check=False)
            found.append(done.returncode)
            if not done.returncode:
                break
        return found

    def test_a_client_with_few_descriptors_is_refused(self):
        status = (NUFFT, "status", "--server", self.start_with_tcp("--insecure"))
        self.assertEqual(set(self.statuses("--nofile", [*range(6, 12), 64], *status)), {1, 0})

    def test_a_client_with_no_room_for_threads_is_refused(self):
        status = (NUFFT, "status", "--server", self.start_with_tcp("--insecure"))
        # Each thread's stack is then larger than the address space.
        self.assertEqual(self.statuses("--stack", [1 << 60], *status), [1])

    def test_a_daemon_with_few_descriptors_does_not_start(self):
        statuses = self.statuses("--nofile", range(6, 17), NUFFTD, "--device", "cpu")
        self.assertEqual(set(statuses), {1})

    def test_check_passes_from_the_very_limit_at_which_the_daemon_starts(self):
        listeners = ("--listen", f"ipc://{self.path}", "--listen", f"ipc://{self.path}2")
        listeners += ("--listen", "tcp://127.0.0.1:*", "--insecure", "--metrics", "127.0.0.1:0")
        for arguments in ((), listeners):
            command = (NUFFTD, "--device", "cpu", *arguments)
            *refused, passed = self.statuses("--nofile", range(16, 64), *command, "--check")
            self.assertEqual((set(refused), passed), ({2}, 0))
            least = 16 + len(refused)
            self.assertEqual(self.statuses("--nofile", [least - 1], *command), [1])
            daemon = Daemon(("prlimit", f"--nofile={least}", *command), env=self.environment)
            self.addCleanup(daemon.process.kill)
            daemon.await_line("ready on")
            daemon.process.terminate()
            self.assertEqual(daemon.wait(), 0)

    def test_check_raises_the_soft_limit_as_the_daemon_does(self):
        check = (NUFFTD, "--device", "cpu", "--check")
        self.assertEqual(self.statuses("--nofile", ["24:64"], *check), [0])

    def test_check_fails_with_no_room_for_threads(self):
        check = (NUFFTD, "--device", "cpu", "--check")
        self.assertEqual(self.statuses("--stack", [1 << 60], *check), [2])


if __name__ == "__main__":
    unittest.main()
