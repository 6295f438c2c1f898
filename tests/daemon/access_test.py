"""Who may reach the daemon: groups and keys."""

import re
import socket
import unittest

from harness import CONNECTION, LOST, NUFFT, Case, needs_root, problem, request


class Keys(Case):
    def setUp(self):
        super().setUp()
        self.public = {
            name: self.run_program(0, NUFFT, "keygen", self.folder / name).strip()
            for name in ("server", "ada", "bo")
        }
        self.config.write_text(self.admitting("ada"))
        self.tcp = self.start_with_tcp("--config", self.config)

    def admitting(self, *names):
        lines = [f"  {name} = {self.public[name].upper()}  # a laptop" for name in names]
        return "\r\n".join([f"\ufeffkey = {self.folder}/server", "[clients]", *lines])

    def demo(self, status, server="server", client="ada", count="100", **environment):
        keys = {
            "NUFFT_SERVER_KEY": self.public.get(server, server),
            "NUFFT_CLIENT_KEY": client and str(self.folder / client),
        }
        command = (NUFFT, "demo", "--count", count, "--server", self.tcp)
        return self.run_program(status, *command, **{**keys, **environment})

    def connect_with_key(self, name, **options):
        secret = re.search("secret = (.*)", (self.folder / name).read_text())[1]
        keys = {
            "curve_serverkey": bytes.fromhex(self.public["server"]),
            "curve_publickey": bytes.fromhex(self.public[name]),
            "curve_secretkey": bytes.fromhex(secret),
        }
        return self.connect(self.tcp, **keys, **options)

    def test_only_an_admitted_key_is_served(self):
        self.assertIn(f"NUFFT_SERVER_KEY={self.public['server']}", self.daemon.log)
        self.demo(0, count="500000")
        served = self.status()["jobs_done"]
        self.assertRegex(self.demo(1, client="bo"), f"rejected the key .* {self.public['bo']}")
        self.daemon.await_line(f"rejected the key {self.public['bo']} from 127.0.0.1")
        self.assertRegex(self.demo(1, server="", client=""), "needs? keys")
        self.assertIn("NUFFT_SERVER_KEY its", self.demo(1, server="bo", NUFFT_TIMEOUT="0.5"))
        self.daemon.await_line(f"{self.tcp}: a handshake failed")
        self.assertEqual(self.status()["jobs_done"], served)

    def test_a_client_with_keys_never_sends_in_the_clear(self):
        self.tearDown()
        self.tcp = self.start_with_tcp("--insecure")
        self.assertRegex(self.demo(1), "does (not|it) encrypt")

    def test_mistakes_with_keys_are_named(self):
        self.assertIn("so NUFFT_CLIENT_KEY must be set", self.demo(1, client=""))
        self.assertIn("64 hexadecimal digits", self.demo(1, server="abc"))
        self.assertIn("cannot be read", self.demo(1, client="absent"))
        message = self.demo(1, NUFFT_CLIENT_KEY=self.public["ada"])
        self.assertIn("must name the file", message)
        self.assertNotIn(self.public["ada"], message)
        path = self.folder / "bo"
        text = path.read_text()
        self.assertIn("File exists", self.run_program(1, NUFFT, "keygen", path))
        self.assertEqual(path.read_text(), text)
        path.write_text(text.replace(self.public["bo"], self.public["ada"]))
        self.assertIn("does not hold a pair", self.demo(1, client="bo"))
        path.chmod(0o644)
        self.assertIn("chmod 600", self.demo(1, client="bo"))

    def test_a_reload_adds_and_revokes_keys_and_disturbs_no_one_else(self):
        ada = self.connect_with_key("ada")
        plans = {"ada": self.bind(ada), "local": self.bind(self.connect())}
        self.reload(self.admitting("ada", "bo"))
        plans["bo"] = self.bind(self.connect_with_key("bo"))
        self.reload(self.admitting("bo") + "\ncy = 12", "not reloaded: .*line 4: cy must be a key")
        plans["ada"]()

        request(ada, *problem(10))
        self.await_figure("jobs_active", 1)
        self.reload(self.admitting("bo"))
        self.assert_done(ada, CONNECTION, "revoked")
        self.assert_refused(CONNECTION, "revoked", plans["ada"])
        self.assertIn("rejected the key", self.demo(1))
        self.await_figure("handles", 2)
        plans["bo"]()
        plans["local"]()

    def test_a_token_serves_only_its_key(self):
        self.reload(self.admitting("ada", "bo"))
        ada, bo = self.connect_with_key("ada"), self.connect_with_key("bo")
        parameters, inputs = problem(10)
        done, _ = ada.job("bind", parameters, {"x": inputs.pop("x")})
        handle = {"epoch": done["epoch"], "handle": done["handle"]}
        sibling = self.connect_with_key("ada")
        bo.session = sibling.session = ada.session
        sibling.job("apply", {}, inputs, **handle)
        self.assert_refused(LOST, "no handle", bo.job, "apply", {}, inputs, **handle)


class Groups(Case):
    @needs_root
    def test_the_socket_is_open_to_one_group(self):
        self.start("--group", "4242")
        with self.become(4000, 4242):
            self.assert_serves(self.connect())
        with self.become(4000, 4243), socket.socket(socket.AF_UNIX) as outsider:
            self.assertRaises(PermissionError, outsider.connect, str(self.path))


if __name__ == "__main__":
    unittest.main()
