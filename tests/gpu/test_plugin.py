"""The pytest plug-in of the wheel that `make dist` has built, with PyTorch and Triton."""

import platform
import shutil
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from support import BUILD, ROOT, marked_place, native

SUITE = ROOT / "tests/gpu/project/plugin/test_kernels.py"
WHEELS = list(BUILD.glob(f"cudacheck-*_{platform.machine()}.whl"))


def place_of(mark):
    return f"test_kernels.py:{marked_place([SUITE], f' here: plugin_{mark}')[1]}"


@unittest.skipUnless(WHEELS, "make dist builds the wheel")
@unittest.skipUnless(find_spec("triton") and find_spec("pytest"), "Triton or pytest is not installed")
class Plugin(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.site)
        done = native(sys.executable, "-m", "pip", "install", "--no-index", "--target", cls.site, WHEELS[0])
        assert done.status == 0, done.stderr

    def pytest(self, tests, *options):
        """Returns the messages of the red tests, by name, and how many ran."""
        junit = self.site / f"{self.id()}.xml"
        command = [sys.executable, "-m", "pytest", "-pno:cacheprovider", f"--junitxml={junit}", "-k", tests, *options]
        self.done = native(*command, SUITE, timeout=240, PYTHONPATH=str(self.site))
        cases = list(ElementTree.parse(junit).iter("testcase"))
        red = {c.get("name"): e.get("message") for c in cases for e in c if e.tag in ("failure", "error")}
        self.assertEqual(self.done.status, 1 if red else 0, self.done.stdout + self.done.stderr)
        return red, len(cases)

    def test_without_it_the_innocent_test_fails(self):
        red, _ = self.pytest("triton")
        self.assertEqual(set(red), {"test_after_triton"})

    def assert_only_the_guilty_fail(self, *options):
        red, count = self.pytest("before or torch or triton", "--cudacheck", *options)
        self.assertEqual((set(red), count), ({"test_torch_guilty", "test_triton_guilty"}, 5), self.done.stdout)
        self.assertIn(place_of("torch"), red["test_torch_guilty"])
        self.assertIn("kernel fill faulted", red["test_triton_guilty"])
        self.assertIn(place_of("triton"), red["test_triton_guilty"])

    def test_only_the_guilty_fail(self):
        self.assert_only_the_guilty_fail()

    @unittest.skipUnless(find_spec("xdist"), "xdist is not installed")
    def test_only_the_guilty_fail_under_xdist(self):
        self.assert_only_the_guilty_fail("-n2")

    def test_all_checks_find_what_does_not_fault(self):
        red, count = self.pytest("before or overrun or after_", "--cudacheck=all")
        self.assertEqual((set(red), count), ({"test_overrun_guilty"}, 5), self.done.stdout)
        self.assertIn(place_of("store"), red["test_overrun_guilty"])

    def test_red_zones_are_read_at_the_end_of_a_test(self):
        red, _ = self.pytest("before or overrun or after_", "--cudacheck=standard")
        self.assertEqual(set(red), {"test_overrun_guilty"}, self.done.stdout)

    def test_a_slow_kernel_is_waited_for(self):
        self.assertEqual(self.pytest("slow or after_pinned", "--cudacheck"), ({}, 2), self.done.stdout)

    def test_the_new_process_gets_the_memory(self):
        red, count = self.pytest("most_memory or pinned", "--cudacheck")
        self.assertEqual((set(red), count), ({"test_most_memory_guilty", "test_pinned_guilty"}, 4), self.done.stdout)

    def test_a_dump_gives_the_line_and_ends_one_test(self):
        red, count = self.pytest("triton", "--cudacheck", "--cudacheck-flags=--blame=dump")
        self.assertEqual((set(red), count), ({"test_triton_guilty"}, 2), self.done.stdout)
        self.assertIn(place_of("store"), red["test_triton_guilty"])
