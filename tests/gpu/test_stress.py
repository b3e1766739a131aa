"""Many threads, forks, exits, callbacks and the scenarios of tests/stress, against the real driver."""

import signal
import sys
import tempfile
from pathlib import Path

from support import BUILD, CASES, ROOT, STORE, Case, checked, first_place, here, native, suspects

sys.path.append(str(ROOT / "tests/stress"))
import scenarios  # noqa: E402

BUILT = BUILD / "libcudacheck.so", BUILD / "gpu/stresses"
MODES = ({}, {"SYNC": "1"}, {"CHECKS": "standard"})


def places(run):
    return [first_place(finding) for finding in run.findings()]


class Stress(Case):
    def assert_as_native(self, case, mark):
        expected = native(CASES, case)
        for options in MODES:
            with self.subTest(case, **options):
                run = checked(CASES, case, **options)
                self.assertEqual((run.status, run.stdout), (expected.status, expected.stdout), run.stderr)
                self.assertEqual((places(run), run.summary["errors"]), ([here(mark)], 1), run.stderr)

    def test_threads_on_small_stacks(self):
        self.assert_as_native("storm", "storm")

    def test_forks_among_threads(self):
        self.assert_as_native("forks_in_a_storm", "storm")

    def test_quick_exit_among_threads(self):
        self.assert_as_native("quits_in_a_storm", "storm")

    def test_exit_among_threads(self):
        """CUDA's own clean-up can crash under threads that still use it, with or without cudacheck."""
        for options in MODES:
            with self.subTest(**options):
                run = checked(CASES, "exits_in_a_storm", **options)
                self.assertIn(run.status, (7, -signal.SIGSEGV), run.stderr)
                self.assertEqual(places(run), [here("storm")], run.stderr)

    def test_call_from_a_host_callback(self):
        self.assert_as_native("in_host_callback", "in_host_callback")

    def test_fault_among_threads(self):
        for options in MODES:
            with self.subTest(**options):
                run = checked(CASES, "faults_in_a_storm", **options)
                self.assertEqual([x["kind"] for x in run.findings()], ["api-error", "device-fault"], run.stderr)
                self.assertIn((STORE, here("faults_in_a_storm")), suspects(run.findings()[1]))


class AllChecks(Case):
    def assert_pass(self, **sizes):
        for name, size in sizes.items():
            with self.subTest(name):
                scenarios.check(*BUILT, name, size)

    def test_threads(self):
        self.assert_pass(threads=64)

    def test_forks(self):
        self.assert_pass(forks_before_cuda=3, forks_after_cuda=10, forks_among_threads=16)

    def test_modules(self):
        self.assert_pass(modules_kept=10000, modules_unloaded=10000, modules_unloaded_beside_work=500)

    def test_ends_of_contexts(self):
        self.assert_pass(resets=20, contexts=4)

    def test_large_numbers(self):
        self.assert_pass(allocations=20000, allocations_with_waits=2000, allocations_with_loaded_pointers=1000)
        self.assert_pass(pieces=20000, streams=1000, events=5000, graph_nodes=5000, launches=20000, buffer=1 << 20)
        self.assert_pass(graph_nodes_that_are_set=2000)

    def test_nearly_full_gpu(self):
        """No other process may allocate meanwhile."""
        self.assert_pass(full_after_work=32 << 10, full_from_the_start=8 << 10, full_at_a_launch=64 << 10)
        self.assert_pass(full_among_threads=32 << 10, full_of_pages=64 << 10)

    def test_processes_share_a_fresh_cache(self):
        with tempfile.TemporaryDirectory() as cache:
            scenarios.check_processes(*BUILT, 16, cache)
            self.assertTrue(any(b"cudacheck" in path.read_bytes() for path in Path(cache).rglob("*") if path.is_file()))

    def test_cache_that_cannot_be_written(self):
        """A folder below a file cannot be made, even by root."""
        with tempfile.NamedTemporaryFile() as file:
            scenarios.check_processes(*BUILT, 2, Path(file.name) / "cache")

    def test_cache_that_is_off(self):
        with tempfile.TemporaryDirectory() as cache:
            scenarios.check_processes(*BUILT, 2, cache, CUDA_CACHE_DISABLE="1")
            self.assertFalse([path for path in Path(cache).rglob("*") if path.is_file()])
