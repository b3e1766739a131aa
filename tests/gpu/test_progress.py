"""BLAME=progress against the real driver: it is exact, and the program does not feel it."""

import os
import sys
from collections import Counter

from support import BUILD, CASES, OPTIMIZED, Case, checked, dumped, native

SCHEDULES = int(os.environ.get("SCHEDULES", "40"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))


def grids(finding):
    return [launch["grid"][0] for launch in finding.get("launches", [])]


def judge(run):
    if not run.stdout or "NoDevice" in run.stderr:
        return f"WRONG: it did not run: {run.stderr[:200]}"
    guilty, is_alone = map(int, run.stdout.split()[:2])
    if len(run.findings()) != 1:
        return f"WRONG: {len(run.findings())} findings"
    [finding] = run.findings()
    if guilty not in grids(finding):
        return f"WRONG: {guilty} is not in {grids(finding)}, certain={finding['certain']}"
    if "progress" in str(run.summary["coverage"]):
        return f"WRONG: {run.summary['coverage']['unchecked']}"
    # A dump's kernel can have ended, and then nothing shows whether a graph after it had begun.
    before_graph = "dump" in finding and all(launch.get("in_graph") for launch in finding["launches"][1:])
    if is_alone and not finding["certain"] and not before_graph:
        return f"WRONG: {guilty} ran alone, but is one of {grids(finding)}; {finding['hint']}"
    return "certain" if finding["certain"] else "a suspect"


class Schedules(Case):
    """They run one at a time, since faults of several processes at once can hang in CUDA's own wait."""

    def check(self, count, run_one):
        outcomes = Counter()
        for done, seed in enumerate(range(FIRST_SEED, FIRST_SEED + count), 1):
            outcome = judge(run_one(OPTIMIZED, "schedule", str(seed), timeout=20))
            self.assertNotIn("WRONG", outcome, f"seed {seed}, after {dict(outcomes)}")
            outcomes[outcome] += 1
            if done % 50 == 0 or done == count:
                print(f"seeds {FIRST_SEED} to {seed}: {dict(outcomes)}", file=sys.stderr)

    def test_default(self):
        self.check(SCHEDULES, checked)

    def test_dump(self):
        self.check(30, dumped)


class Exact(Case):
    def test_finished_work_is_cleared_without_a_wait(self):
        finding = self.only_error("beside_finished_work")
        self.assert_blames(finding, "beside_finished_work", "store_later(float*, unsigned long, int)")
        self.assertFalse(self.only_error("beside_finished_work", BLAME="history")["certain"])

    def test_a_kernel_that_finishes_while_a_bystander_is_stopped(self):
        # A kernel with shared memory may not get onto an SM until the bystander has ended, and then its wait fails.
        for variant, waits in (("0", ["0"]), ("1", ["0", "700"]), ("2", ["700"])):
            with self.subTest(variant):
                run = checked(OPTIMIZED, "ends_beside_a_bystander", variant)
                [finding] = run.findings()
                wait = run.stdout.split()[0]
                self.assertIn(wait, waits)
                self.assertIn(1, grids(finding))
                self.assertFalse(wait == "0" and finding["certain"])

    def test_schedules_with_a_bystander(self):
        for seed in ("341", "422", "665", "831"):
            self.assertNotIn("WRONG", judge(checked(OPTIMIZED, "schedule", seed)), seed)

    def test_a_kernel_that_launches_kernels(self):
        finding = self.only_error("among_parents", BUILD / "gpu" / "nested")
        self.assertEqual((grids(finding), finding["certain"]), ([23], True))

    def test_the_memsets_of_another_thread_lend_no_token(self):
        for _ in range(3):
            self.assertIn(200, grids(self.only_error("beside_sets_of_another_thread")))

    def test_a_sandbox_that_kills_for_process_vm_writev(self):
        run = checked("env", "SANDBOX=1", CASES, "in_a_sandbox")
        self.assertEqual(run.stdout.split()[0], "1")
        self.assert_blames(run.findings()[0], "in_a_sandbox")
        self.assertNotIn("times", run.findings()[0]["launches"][0])

    def test_the_default_stream_of_a_green_context(self):
        unchecked, run = (runner(CASES, "green_default_stream") for runner in (native, checked))
        self.assertIn(unchecked.stdout.split()[1:3], (["0", "0"], ["1", "600"]))
        self.assertEqual((run.stdout, run.stderr), (unchecked.stdout, ""))
        finding = checked(CASES, "green_default_stream", "1").findings()[0]
        self.assert_blames(finding, "green_default_stream", "store_later(float*, unsigned long, int)")

    def test_launches_that_block(self):
        run = checked("env", "CUDA_LAUNCH_BLOCKING=1", CASES, "after_many")
        self.assert_blames(run.findings()[0], "after_many")


class Undisturbed(Case):
    def assert_same(self, *case):
        run = checked(OPTIMIZED, *case)
        unchecked = native(OPTIMIZED, *case)
        self.assertEqual((run.status, run.stdout, run.stderr), (0, unchecked.stdout, ""))
        self.assertEqual(run.summary["blame"], "progress")
        return unchecked.stdout

    def test_what_marks_would_take(self):
        for case in (("room_in_the_queue", "0"), ("room_in_the_queue", "1"), ("streams_at_once",)):
            with self.subTest(case):
                self.assertNotEqual(checked(OPTIMIZED, *case, BLAME="marks").stdout, self.assert_same(*case))

    def test_blocking_waits_sleep(self):
        self.assertEqual(self.assert_same("sleeps_in_waits"), "1\n0\n")

    def test_a_small_stack(self):
        self.assert_same("on_a_small_stack", "28")
        self.assert_same("on_a_fiber", "28")

    def test_free_memory(self):
        unchecked, with_us = (int(run(OPTIMIZED, "free_memory").stdout.split()[0]) for run in (native, checked))
        self.assertIn(unchecked - with_us, (0, 2))

    def test_streams_that_are_destroyed_while_busy(self):
        run = checked(OPTIMIZED, "destroys_busy_streams", KERNEL_TIMEOUT="0.3")
        self.assertEqual((run.status, run.stderr, run.summary["coverage"]["unchecked"]), (0, "", []))

    def test_a_persistent_kernel_is_cut_off_by_the_exit(self):
        run = checked(CASES, "running_at_exit")
        self.assertIn("not seen to finish", str(run.summary["coverage"]["unchecked"]))
        self.assertNotIn("not seen to finish", str(checked(CASES, "running_at_exit", SYNC_LIMIT="10").summary))
