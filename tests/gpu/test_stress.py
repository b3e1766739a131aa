"""Many threads, forks, exits and callbacks, against the real driver."""

import signal

from support import CASES, STORE, Case, checked, first_place, here, native, suspects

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
