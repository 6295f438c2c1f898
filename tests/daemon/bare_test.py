"""A daemon that was built with neither libsystemd nor libmicrohttpd."""

import unittest

from harness import BUILD, NUFFT, Case

BARE = BUILD / "tests/bare_nufftd"


class Bare(Case):
    def test_it_serves(self):
        self.start(program=(BARE,))
        self.run_program(0, NUFFT, "demo", "--count", "1000")
        self.assertNotIn("systemd", self.daemon.log)

    def test_it_says_why_systemd_will_not_hear_from_it(self):
        self.start(program=(BARE,), NOTIFY_SOCKET=str(self.folder / "notify"))
        self.daemon.await_line("cannot notify systemd")

    def test_metrics_are_refused(self):
        for more in ((), ("--check",)):
            said = self.run_program(2, BARE, "--metrics", "127.0.0.1:0", *more)
            self.assertIn("-DNUFFT_METRICS=ON", said)


if __name__ == "__main__":
    unittest.main(verbosity=2)
