"""Calls that fail in correct programs, against the real driver."""

from support import BUILD, CASES, OPTIMIZED, STRIPPED, Case, checked, first_place, here, native


class Answers(Case):
    def test_questions_are_notes(self):
        run = checked(CASES, "questions")
        self.assertEqual((run.status, run.stdout, run.stderr), (0, native(CASES, "questions").stdout, ""))
        self.assertIn("cuKernelGetParamInfo", [note["call"] for note in run.findings("note")])

    def test_retries_pass(self):
        for program in (CASES, OPTIMIZED, STRIPPED):
            with self.subTest(program.name):
                run = native(BUILD / "cudacheck", "--halt", program, "retries")
                self.assertEqual((run.status, run.stderr.count("no longer counts")), (0, 5), run.stderr)

    def test_another_allocation_is_no_retry(self):
        for program in (CASES, OPTIMIZED):
            self.assertEqual(first_place(self.only_error("no_retry", program)), here("no_retry"))
            self.assertEqual(native(BUILD / "cudacheck", program, "no_retry").status, 66)
