"""Failed launches, sync mode's waits and healthy programs, against the real driver."""

from support import BUILD, CASES, OPTIMIZED, STORE, STRIPPED, Case, checked, first_place, here, native

HEALTHY = (
    "captures_beside_launches",
    "child_exits",
    "forked_captures_beside_launches",
    "graph_keeps_its_shape",
    "graph_that_allocates",
    "green_context",
    "idle_after_event",
    "late_clean_up",
    "many_resets",
    "printing",
    "printing_at_exit",
    "streams_that_end",
)


class Cases(Case):
    def test_healthy_programs(self):
        ways = ((CASES, {}), (CASES, {"KERNEL_TIMEOUT": "5"}), (CASES, {"SYNC": "1"}), (STRIPPED, {"SYNC": "1"}))
        for case in HEALTHY:
            expected = native(CASES, case).stdout
            for program, options in ways:
                with self.subTest(case, program=program.name, **options):
                    run = checked(program, case, **options)
                    self.assertEqual((run.status, run.stdout, run.stderr), (0, expected, ""))
        for program, options in ways:
            self.assertIn("cudacheck: error:", checked(program, "bad_launch", **options).stderr)

    def test_streams_stay_concurrent(self):
        self.assertEqual(checked(CASES, "streams_that_meet").stdout, native(CASES, "streams_that_meet").stdout)

    def test_a_kernel_that_needs_the_host(self):
        expected = native(CASES, "host_flag").stdout
        for sync, notes in (("0", 0), ("1", 1)):
            run = checked(CASES, "host_flag", SYNC=sync, SYNC_LIMIT="0.5")
            self.assertEqual((run.stdout, run.stderr), (expected, ""))
            self.assertEqual([note["kind"] for note in run.findings("note")].count("hang"), notes)

    def test_reset_after_a_fault_adds_nothing(self):
        self.assert_blames(self.only_error("reset_after_fault"), "reset_after_fault")

    def test_failed_launch_names_its_kernel(self):
        for program in (CASES, OPTIMIZED):
            finding = self.only_error("bad_launch", program)
            self.assertEqual((finding["kernel"], first_place(finding)), (STORE, here("bad_launch")))

    def test_halt(self):
        for program in (CASES, STRIPPED):
            for case, sync in (("bad_launch", "1"), ("after_many", "1"), ("late_at_exit", "0")):
                with self.subTest(case, program=program.name):
                    run = checked(program, case, HALT="1", SYNC=sync)
                    self.assertEqual((run.status, run.stdout, run.summary["errors"]), (66, "", 1))

    def test_stripped_program_is_checked_in_full(self):
        coverage = checked(STRIPPED, "printing").summary["coverage"]
        self.assertEqual(coverage, {"layers": ["static-runtime", "driver"], "filled": [], "unchecked": []})

    def test_each_runtime_that_was_built_against(self):
        for folder in BUILD.glob("tests/real/*"):
            is_old = folder.name in ("12.0", "12.4")
            for program in ("shared", "static", "starts-with-static", "stripped"):
                with self.subTest(folder.name, program=program):
                    run = checked(folder / program)
                    self.assertEqual(run.stdout, "21 21\n")
                    codes = [finding["error"]["code"] for finding in run.findings()]
                    self.assertEqual(codes, [] if is_old and program == "stripped" else [21])
