"""ZeroMQ would abort a process that has too little left for its own threads and descriptors."""

import subprocess
import unittest

from harness import NUFFT, NUFFTD, Case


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


if __name__ == "__main__":
    unittest.main()
