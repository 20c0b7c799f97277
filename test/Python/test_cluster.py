import importlib.util
import os
import signal
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
from common import STATES, controller, property_text

import approxnn


@unittest.skipUnless(importlib.util.find_spec("ray"), "needs ray")
class Clusters(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        from approxnn.cluster import Cluster

        cls.cluster = cls.enterClassContext(Cluster(workers=2))

    def test_it_is_on_loopback(self):
        import ray

        self.assertEqual([node["NodeManagerAddress"] for node in ray.nodes()], ["127.0.0.1"])

    def test_a_worker_killed_midway_changes_nothing(self):
        verifier = controller()
        log = Path(self.enterContext(tempfile.TemporaryDirectory()), "log")

        def bounds(*arguments, shard, **named):
            """The first worker to get shard 3 is killed while it computes."""
            with log.open("a") as file:
                print(shard[0], file=file)
            if shard[0] == 3 and log.read_text().split().count("3") == 1:
                threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGKILL]).start()
                named["steps"] = 10**8
            return verifier.bounds(*arguments, shard=shard, **named)

        effort = {"method": "alpha-crown", "precision": "f64"}
        spread = self.cluster.spread(bounds, STATES, 0.1, **effort)
        np.testing.assert_equal(vars(spread), vars(verifier.bounds(STATES, 0.1, **effort)))
        self.assertEqual("".join(sorted(log.read_text().split())), "012334567")

    def test_instances_come_back_in_order(self):
        verifier = controller()
        texts = [property_text(gap) for gap in (0.4, 0.2, 0.2, 0.5)]
        verdicts = self.cluster.map(lambda text: verifier.verify(text=text, threads=1), texts)
        self.assertEqual([each.verdict[0] for each in verdicts], ["sat", "unsat", "unsat", "sat"])

    def test_errors_keep_their_type(self):
        with self.assertRaisesRegex(approxnn.BadInput, "eps: "):
            self.cluster.spread(controller().bounds, STATES, -1)
