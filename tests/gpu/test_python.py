"""Python frames under the real frameworks. The programs are in frameworks.py."""

import sys
import unittest
from importlib.util import find_spec

from support import ROOT, Case, checked, first_place, here

PROGRAM = (sys.executable, ROOT / "tests/gpu/frameworks.py")


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class Python(Case):
    def blamed_launch(self, case, **options):
        run = checked(*PROGRAM, case, **options)
        self.assertEqual([x.get("certain") for x in run.findings()], [True], run.stderr)
        return run.findings()[0]["launches"][0]

    def test_autograds_thread_has_no_frames(self):
        launch = self.blamed_launch("in_backward")
        self.assertNotIn("python", launch)
        self.assertIn("autograd", launch["python_missing"])

    def test_a_graph_in_sync_mode(self):
        self.assertEqual(first_place(self.blamed_launch("in_graph", SYNC="1")), here("in_graph"))

    def test_a_fault_that_nobody_waits_for(self):
        self.assertEqual(first_place(self.blamed_launch("after_other_runtimes")), here("after_other_runtimes"))

    @unittest.skipUnless(find_spec("cupy"), "CuPy is not installed")
    def test_cupy_stays_clean(self):
        run = checked(*PROGRAM, "healthy_cupy")
        self.assertEqual((run.status, run.findings(), run.findings("warning")), (0, [], []), run.stderr)
        self.assertTrue(any(record.get("launch_count") for record in run.records))
