"""The NUFFT's other actions, as docs/protocol.md describes them, and how they share the daemon."""

import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import (
    ARGUMENT,
    CANCELLED,
    MEMORY,
    PATIENCE,
    RANDOM,
    SIZE,
    Case,
    await_done,
    phases,
    problem,
)

# isort: split
import numpy as np
from protocol_client import declare


class Solver(Case):
    def setUp(self):
        super().setUp()
        self.start()
        self.client = self.connect()
        self.parameters, inputs = problem(200, type=2)
        self.x, self.c = inputs["x"], inputs["c"]
        self.matrix = phases(self.x).T
        done, _ = self.client.job("bind", self.parameters, {"x": self.x})
        self.handle = {"epoch": done["epoch"], "handle": done["handle"]}

    def apply(self, parameters, client=None, **inputs):
        return (client or self.client).job("apply", parameters, inputs, **self.handle)[1]

    def test_each_action(self):
        weights = self.apply({"action": "density", "iterations": 5})["weights"]
        self.assertEqual(self.apply({"action": "weigh", "weighted": True}, weights=weights), {})
        f, adjoint = self.c[:8], self.matrix.conj().T * weights
        self.assert_close(self.apply({"action": "normal"}, f=f)["g"][0], adjoint @ self.matrix @ f)

        solve = {"action": "solve", "iterations": 20, "rtol": 1e-9}
        one_shot = {**self.parameters, **solve, "weighted": True}
        inputs = {"x": self.x, "c": self.c, "weights": weights}
        for outputs in (self.apply(solve, c=self.c), self.client.job("run", one_shot, inputs)[1]):
            exact = np.linalg.solve(adjoint @ self.matrix, adjoint @ self.c)
            self.assert_close(outputs["f"][0], exact)
            outcome, iterations, residual, toeplitz = outputs["report"]
            self.assertTrue(outcome == 0 and 1 < iterations < 20 and residual < 1e-9 and toeplitz)
        self.assertEqual(self.apply({**solve, "iterations": 1}, c=self.c)["report"][0], 2)

    def test_the_kept_kernel_serves_either_sign(self):
        f = self.c[:8]
        for signs in ((1, -1), (-1, 1)):
            self.apply({"action": "weigh", "sign": signs[0]})
            for sign in signs:
                matrix = phases(sign * self.x).T
                g = self.apply({"action": "normal", "sign": sign}, f=f)["g"][0]
                self.assert_close(g, matrix.conj().T @ matrix @ f)

    def test_refusals(self):
        solve = {"action": "solve", "iterations": 1}
        for status, cause, parameters in (
            (ARGUMENT, "tikhonov is set, but does not apply to transform", {"tikhonov": 1}),
            (
                ARGUMENT,
                "adjoint is set, but does not apply to the least",
                {**solve, "adjoint": True},
            ),
            (ARGUMENT, "iterations is 0", {"action": "solve"}),
            (ARGUMENT, "lacks the input maps", {**solve, "coils": 1}),
            (SIZE, "maps has 2 coils", {**solve, "coils": 2}),
        ):
            self.assert_refused(status, cause, self.apply, parameters, c=self.c)

    def test_weights_change_while_they_are_in_use(self):
        """Each product is wholly that of the old weights, or of the new."""
        other, f = self.connect(), self.c[:8]
        other.session = self.client.session
        exact = self.matrix.conj().T @ self.matrix @ f

        def weigh():
            for i in range(200):
                weights = np.full(200, 1.0 + i % 2)
                self.apply({"action": "weigh", "weighted": True}, other, weights=weights)

        with ThreadPoolExecutor() as pool:
            weighing = pool.submit(weigh)
            while not weighing.done():
                g = self.apply({"action": "normal"}, f=f)["g"][0]
                self.assert_close(g, round(abs(g[0] / exact[0])) * exact)
            weighing.result()

    def test_a_long_solve_shows_progress_takes_turns_and_is_cancelled(self):
        before = self.client.status()["memory_bytes"] - self.client.status()["cache_bytes"]
        points = 60_000
        x, y, *c = RANDOM.normal(size=(4, points))
        inputs = {"x": x, "y": y, "c": c[0] + 1j * c[1]}
        parameters = {"type": 2, "dim": 2, "tol": 1e-13, "modes": [200, 200], "points": points}
        parameters.update(action="solve", iterations=10_000)
        frames = [array.tobytes() for array in inputs.values()]
        solver = self.connect()
        solver.id += 1
        solver.send("run", frames, operator="nufft", parameters=parameters, arrays=declare(inputs))
        deadline = time.monotonic() + PATIENCE
        while True:
            self.assertLess(time.monotonic(), deadline)
            self.assert_serves(self.client, points=100_000)
            solver.send("ping")
            if solver.receive()[0]["fraction"] > 0.26:
                break
        self.assert_serves(self.client, points=100_000)
        solver.send("cancel")
        self.assertEqual(await_done(solver)[0]["status"], CANCELLED)
        after = self.client.status()
        self.assertLessEqual(after["memory_bytes"] - after["cache_bytes"], before)


class Limits(Case):
    def test_what_a_handle_keeps_counts_as_points(self):
        """The points, the weights and the kernel each take 512 KiB."""
        self.config.write_text("user-points = 900K")
        self.start("--config", self.config)
        client, points = self.connect(), 65_536
        parameters, inputs = problem(points, type=2, modes=[points // 2])
        done, _ = client.job("bind", parameters, {"x": inputs["x"]})
        handle = {"epoch": done["epoch"], "handle": done["handle"]}

        def apply(action, **arrays):
            parameters = {"action": action, "weighted": "weights" in arrays}
            client.job("apply", {**parameters, "iterations": int("c" in arrays)}, arrays, **handle)

        c, weights = inputs["c"], np.ones(points)
        apply("solve", c=c, weights=weights)
        self.assert_refused(MEMORY, "to 1 MiB.*user-points", apply, "solve", c=c)
        self.assert_refused(MEMORY, "to 1 MiB.*user-points", apply, "normal", f=c[: points // 2])
        self.assert_refused(MEMORY, "to 1.5 MiB.*user-points", apply, "weigh", weights=weights)
        self.reload("user-points = 1536K")
        for _ in range(2):
            apply("weigh", weights=weights)
        self.assert_refused(MEMORY, "user-points", self.bind, client, 10)
        client.socket.close()
        self.await_figure("handles", 0)
        self.bind(self.connect(), 3 * points)()


if __name__ == "__main__":
    unittest.main()
