"""Naming the kernel behind a fault or a hang, against the real driver."""

from support import CASES, OPTIMIZED, STORE, Case, checked, first_place, here

LATER = "store_later(float*, unsigned long, int)"


class Blame(Case):
    def test_every_kind_of_launch(self):
        kernels = {
            "templated": "void deep::typed_store<float, 3>(float*, unsigned long)",
            "driver_module": "give_up",
            **dict.fromkeys(("cooperative", "extended", "graph_by_hand", "graph_updated", "second_context"), STORE),
        }
        for case, kernel in kernels.items():
            for program, sync in ((CASES, "0"), (OPTIMIZED, "0"), (OPTIMIZED, "1")):
                with self.subTest(case, program=program.name, sync=sync):
                    self.assert_blames(self.only_error(case, program, SYNC=sync), case, kernel)

    def test_green_context(self):
        self.assert_blames(self.only_error("green_context 1"), "green_context")

    def test_configuration_and_arguments(self):
        [launch] = self.only_error("templated")["launches"]
        self.assertEqual((launch["grid"], launch["block"], launch["shared_bytes"]), ([2, 3, 1], [32, 1, 1], 16))
        self.assertEqual(launch["args"][1], 1 << 34)

    def test_one_round_of_a_loop(self):
        [launch] = self.only_error("in_a_loop")["launches"]
        self.assertEqual((launch["args"][1], launch.get("times")), (1 << 34, None))

    def test_only_a_copy_that_waits_clears_launches(self):
        waits, does_not = "after_a_copy_that_waits", "after_a_copy_that_does_not_wait"
        self.assert_blames(self.only_error(waits, BLAME="history"), waits)
        self.assert_blames(self.only_error(does_not), does_not, LATER)

    def test_progress_and_marks_are_exact(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                run = checked(OPTIMIZED, "needle", str(seed), BLAME="marks" if seed < 3 else "progress")
                [finding] = run.findings()
                self.assertEqual([x["grid"][0] for x in finding["launches"]], [int(run.stdout.split()[0])])
                self.assertTrue(finding["certain"])

    def test_history_holds_the_guilty_launch(self):
        self.assert_suspects(self.only_error("after_many", BLAME="history"), "after_many")

    def test_events_clear_other_streams(self):
        finding = self.only_error("ordered_by_events")
        self.assert_blames(finding, "ordered_by_events", LATER)
        self.assertEqual(finding["launches"][0]["grid"][0], 17)

    def test_among_threads(self):
        self.assert_blames(self.only_error("among_threads", SYNC="1"), "among_threads")
        self.assertIn(here("among_threads"), map(first_place, self.only_error("among_threads")["launches"]))

    def test_dependent_launches_are_suspects_together(self):
        for case in ("dependent 0", "dependent 1"):
            self.assertIn(here(case), map(first_place, self.only_error(case)["launches"]))
        self.assert_suspects(self.only_error("dependent 0"), "dependent 0", LATER)

    def test_sync_mode_alone_marks_inside_a_graph(self):
        for case in ("three_captured", "three_cloned", "three_updated"):
            with self.subTest(case):
                self.assert_suspects(self.only_error(case), "three")
                self.assert_blames(self.only_error(case, SYNC="1"), "three")
        self.assert_suspects(self.only_error("three_in_a_child", SYNC="1"), "three")

    def test_chosen_kernels(self):
        self.assert_blames(self.only_error("after_many", KERNELS="other,sto*", BLAME="history"), "after_many")

    def test_a_memset_of_memory_that_stays_is_no_suspect(self):
        for case in ("beside_a_set", "after_a_set"):
            self.assert_blames(self.only_error(case), case)

    def test_a_fault_that_nobody_waits_for(self):
        for case in ("at_exit", "at_quick_exit", "at_reset", "at_signal", "in_ended_thread", "in_destroyed_stream"):
            with self.subTest(case):
                self.assert_blames(self.only_error(f"late_{case}"), "late", LATER)
                self.assert_suspects(self.only_error(f"late_{case}", BLAME="history"), "late", LATER)

    def test_the_wait_at_exit_ends(self):
        run = checked(CASES, "running_at_exit", SYNC_LIMIT="0.2")
        self.assertEqual((run.status, run.stderr), (0, ""))
        self.assertIn("not seen to finish", str(run.summary["coverage"]["unchecked"]))

    def test_nothing_is_waited_for_after_the_driver_has_shut_down(self):
        gaps = checked(CASES, "ends_on_a_set").summary["coverage"]["unchecked"]
        self.assertEqual([gap["reason"] for gap in gaps], ["the driver would not answer"])

    def test_a_hang_is_named_while_the_program_is_stuck(self):
        for meanwhile in "012":
            with self.subTest(meanwhile):
                run = checked(CASES, "stuck", meanwhile, KERNEL_TIMEOUT="0.3", HALT="1")
                self.assertEqual((run.status, run.stdout, run.findings()[0]["kind"]), (66, "", "hang"))
                self.assert_blames(run.findings()[0], "stuck", "wait_for_host(int volatile*, int)")

    def test_a_fault_or_a_queue_is_no_hang(self):
        self.assertEqual(self.only_error("fault_then_sleep", KERNEL_TIMEOUT="0.3")["kind"], "device-fault")
        for case in ("long_queue", "queue_for_the_gpu"):
            self.assertEqual(checked(CASES, case, KERNEL_TIMEOUT="0.6").stderr, "")
        self.assertIn("still running", checked(CASES, "stuck", "0", KERNEL_TIMEOUT="0.6", HALT="1").stderr)
