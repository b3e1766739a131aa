"""CHECKS. The programs are in cases_redzones.cu and cases_unchanged.cu."""

from support import CASES, OPTIMIZED, STORE, Case, checked, first_place, here, native, suspects


class Finds(Case):
    def overrun(self, case, checks="redzones", **options):
        finding = self.only_error(case, CHECKS=checks, **options)
        self.assertEqual(finding["kind"], "overrun")
        return finding

    def test_one_byte_past_any_size(self):
        for size in (1, 513, 4096, 2 << 20, (64 << 20) + 3):
            with self.subTest(size):
                finding = self.overrun(f"one_byte_past {size}")
                self.assertEqual((finding["bytes"], finding["side"], finding["certain"]), (1, "after", True))
        self.assertEqual(self.overrun("one_byte_past 513", "guards")["bytes"], 1)
        self.assertEqual(self.overrun("one_byte_past 4000", "guards", GUARD_ALIGN="256")["bytes"], 1)
        self.assertEqual(self.overrun("one_byte_past 4096", "guards", GUARD_BUDGET="1M")["bytes"], 1)

    def test_one_byte_before_any_size(self):
        for size in (1, 4096, 1 << 20, 2 << 20, (64 << 20) + 3):
            with self.subTest(size):
                finding = self.overrun(f"one_byte_before {size}")
                self.assertEqual((finding["bytes"], finding["side"]), (1, "before"))

    def test_green_contexts(self):
        for case in ("green_pools_block", "green_ends_first"):
            with self.subTest(case):
                self.assert_blames(self.overrun(f"{case} 1"), case)

    def test_fresh_and_freed_memory_is_nan(self):
        run = checked(CASES, "reads_fresh_and_freed_memory", CHECKS="standard")
        self.assertEqual((run.stdout, run.findings()), ("0 0 0 0 0 0 0 0 0 0 64 64 0\n", []))

    def test_arithmetic_changes_freed_memory(self):
        for way in range(4):
            with self.subTest(way):
                self.assertEqual(
                    self.only_error(f"adds_after_the_free {way}", CHECKS="redzones")["kind"], "use-after-free"
                )

    def test_arithmetic_changes_the_pattern(self):
        for how in range(3):
            self.assertIn(self.overrun(f"arithmetic_past {how}")["bytes"], (3, 4))

    def test_each_kind_of_allocation(self):
        for case in ("past_a_pitched_block", "past_a_pools_block 1000", "past_a_pools_block 20000000"):
            with self.subTest(case):
                self.assert_blames(self.overrun(case), case.split()[0])
                self.assert_blames(self.only_error(case, CHECKS="guards"), case.split()[0])

    def test_a_long_write_is_one_finding(self):
        self.assertEqual(self.overrun("through_the_neighbours")["bytes"], (2600 - 1152) * 4)

    def test_the_launch_that_got_the_allocation_comes_first(self):
        for case in ("overrun_in_a_graph", "overrun_among_many"):
            finding = self.overrun(case)
            self.assertEqual((suspects(finding)[0], finding["certain"]), ((STORE, here(case)), False))

    def test_at_exit_and_reset(self):
        for variant in (0, 1):
            finding = self.overrun(f"overrun_nobody_waits_for {variant}")
            self.assertEqual(suspects(finding)[0][1], here("overrun_nobody_waits_for"))

    def test_a_free_on_another_stream(self):
        finding = self.only_error("freed_on_another_stream", CHECKS="redzones")
        self.assertEqual(
            (finding["kind"], suspects(finding)[0][1]), ("use-after-free", here("freed_on_another_stream"))
        )

    def test_unwritten_bytes(self):
        for case, size in (("unwritten_in_pinned_memory", 400), ("unwritten_rows", 300), ("unwritten_columns", 3000)):
            for checks in ("uninit", "standard"):
                run = checked(CASES, case, CHECKS=checks)
                (finding,) = (x for x in run.findings("warning") if x["kind"] == "uninitialized")
                self.assertEqual((finding["bytes"], first_place(finding), run.findings()), (size, here(case), []))
        self.assertEqual(self.only_error("wholly_unwritten", CHECKS="uninit")["bytes"], 4000)


def ids_of(run):
    return [x["id"] for x in run.findings()]


def ids_without_repeated_attempts(run):
    """Zones make allocations larger, so a program that fills the GPU can need more attempts."""
    errors = run.findings()
    return [x["id"] for x in errors if "attempt" not in x], {x["id"] for x in errors if "attempt" in x}


class Unchanged(Case):
    def assert_unchanged(self, case, *modes, ids=ids_of):
        plain, default = native(CASES, *case.split()), checked(CASES, *case.split())
        self.assertEqual(plain.status, 0, plain.stderr)
        for checks in modes:
            with self.subTest(case, checks=checks):
                run = checked(CASES, *case.split(), CHECKS=checks)
                self.assertEqual((run.status, run.stdout), (0, plain.stdout))
                self.assertEqual(ids(run), ids(default), run.stderr)

    def test_bounds(self):
        self.assert_unchanged("sees_its_own_bounds", "redzones")
        self.assert_unchanged("sees_its_own_bounds 1", "guards")
        self.assert_unchanged("goes_out_of_range_in_nodes_and_batches", "redzones", "guards")

    def test_pools(self):
        self.assert_unchanged("counts_on_its_pools", "redzones")

    def test_the_legacy_stream(self):
        self.assertEqual(native(CASES, "allocates_on_the_legacy_stream").stdout, "600\n0\n")
        self.assert_unchanged("allocates_on_the_legacy_stream", "standard", "guards")

    def test_textures(self):
        self.assert_unchanged("binds_a_texture", "standard")
        self.assertIn("guard", self.only_error("binds_a_texture", CHECKS="guards")["message"])

    def test_ipc(self):
        self.assertEqual(native(CASES, "shares_blocks").stdout.count("1 1\n"), 3)
        self.assert_unchanged("shares_blocks", "standard")
        self.assertIn("guard", checked(CASES, "shares_blocks", CHECKS="guards").findings()[0]["message"])

    def test_rdma(self):
        self.assert_unchanged("exports_for_rdma", "standard")
        self.assert_unchanged("exports_for_rdma 1", "guards")

    def test_green_contexts(self):
        for case in ("green_pools_block", "green_ends_first"):
            self.assert_unchanged(case, "standard", "guards")

    def test_captures(self):
        self.assert_unchanged("allocates_in_captures", "standard", "guards")
        self.assert_unchanged("allocates_in_captures 1", "standard", "guards")

    def test_threads(self):
        self.assert_unchanged("churns_from_threads", "standard", "guards,uninit")

    def test_a_full_gpu(self):
        self.assert_unchanged("waits_while_the_gpu_is_full", "standard")

    def test_padding(self):
        self.assert_unchanged("copies_padding", "uninit")
        self.assertEqual(self.only_error("wholly_unwritten", CHECKS="uninit")["kind"], "uninitialized")

    def test_allocations_that_are_kept_on_purpose(self):
        for program in (CASES, OPTIMIZED):
            run = checked(program, "keeps_blocks_on_purpose", CHECKS="standard")
            self.assertEqual(
                [first_place(x)[0] for x in run.findings() + run.findings("warning")], ["cases.cu"], run.stderr
            )

    def test_memory_pressure(self):
        """It takes all of the GPU's memory for a moment."""
        self.assert_unchanged("fills_the_gpu", "redzones", ids=ids_without_repeated_attempts)
