"""Strict mode and the end of a process, against the real driver. The programs are in cases.cu."""

import unittest

from support import BUILD, ROOT, checked, first_place, marked_place, native

CASES, OPTIMIZED, STRIPPED = (BUILD / "gpu" / name for name in ("cases", "cases-optimized", "cases-stripped"))
STORE = "store(float*, unsigned long)"


def here(case):
    return marked_place(ROOT / "tests/gpu/cases.cu", f"// here: {case}")


class Cases(unittest.TestCase):
    def only_error(self, case, program=CASES, **options):
        run = checked(program, case, **options)
        self.assertEqual(len(run.findings()), 1, run.stderr)
        return run.findings()[0]

    def assert_blames(self, finding, case, kernel=STORE):
        self.assertEqual([(x.get("kernel"), first_place(x)) for x in finding["launches"]], [(kernel, here(case))])
        self.assertTrue(finding["certain"])

    def test_every_kind_of_launch(self):
        kernels = {
            "templated": "void deep::typed_store<float, 3>(float*, unsigned long)",
            "driver_module": "give_up",
            **dict.fromkeys(("cooperative", "extended", "graph_by_hand", "graph_updated", "among_threads"), STORE),
        }
        for case, kernel in kernels.items():
            for program in (CASES, OPTIMIZED):
                with self.subTest(case, program=program.name):
                    self.assert_blames(self.only_error(case, program, SYNC="1"), case, kernel)

    def test_configuration(self):
        [launch] = self.only_error("templated", SYNC="1")["launches"]
        self.assertEqual((launch["grid"], launch["block"], launch["shared_bytes"]), ([2, 3, 1], [32, 1, 1], 16))

    def test_kernels_of_a_graph_are_suspects_together(self):
        finding = self.only_error("graph_of_two", SYNC="1")
        self.assertFalse(finding["certain"])
        self.assertIn((STORE, here("graph_of_two")), [(x["kernel"], first_place(x)) for x in finding["launches"]])

    def test_chosen_kernels(self):
        self.assert_blames(self.only_error("after_many", KERNELS="other,sto*"), "after_many")
        self.assertFalse(self.only_error("after_many", KERNELS="harmless")["certain"])

    def test_a_set_is_a_suspect_while_it_runs(self):
        self.assertFalse(self.only_error("beside_a_set", SYNC="1")["certain"])
        self.assert_blames(self.only_error("after_a_set", SYNC="1"), "after_a_set")

    def test_reset_after_a_fault_adds_nothing(self):
        self.assertEqual(self.only_error("reset_after_fault")["kind"], "device-fault")

    def test_gives_up_a_wait_once(self):
        run = checked(CASES, "host_flag", SYNC="1", SYNC_LIMIT="0.5")
        self.assertEqual((run.stdout, run.stderr), (native(CASES, "host_flag").stdout, ""))
        self.assertEqual([note["kind"] for note in run.findings("note")].count("hang"), 1)

    def test_healthy_programs(self):
        for case in ("captures_beside_launches", "printing", "late_clean_up", "child_exits", "streams_that_end"):
            for program, sync in ((CASES, "0"), (CASES, "1"), (STRIPPED, "1")):
                with self.subTest(case, program=program.name, sync=sync):
                    run = checked(program, case, SYNC=sync)
                    self.assertEqual((run.status, run.stdout, run.stderr), (0, native(program, case).stdout, ""))

    def test_failed_launch_names_its_kernel(self):
        for program in (CASES, OPTIMIZED):
            finding = self.only_error("bad_launch", program)
            self.assertEqual((finding["kernel"], first_place(finding)), (STORE, here("bad_launch")))

    def test_halt(self):
        for program in (CASES, STRIPPED):
            for case in ("bad_launch", "after_many"):
                with self.subTest(case, program=program.name):
                    run = checked(program, case, HALT="1", SYNC="1")
                    self.assertEqual((run.status, run.stdout, run.summary["errors"]), (66, "", 1))

    def test_stripped_program_says_what_is_unchecked(self):
        coverage = checked(STRIPPED, "printing").summary["coverage"]
        self.assertEqual(coverage["layers"], ["driver"])
        self.assertEqual([gap["what"] for gap in coverage["unchecked"]], ["cases-stripped"])
