"""Under --blame=dump, an exec or a signal does not cut a fault's dump off. The programs are in cases_ends.cu."""

from support import CASES, Case, dumped

STATUSES = {"exec": 0, "SIGTERM": 143, "abort": 134, "SIGSEGV": 139}


def as_child(case, variant):
    return dumped("sh", "-c", f'"$0" {case} {variant}; echo $?', CASES)


class Hold(Case):
    def test_the_fault_is_found(self):
        for variant, (way, status) in enumerate(STATUSES.items()):
            with self.subTest(way):
                run = as_child("faults_and_ends", variant)
                self.assertEqual((run.status, len(run.findings())), (66, 1), run.stderr)
                self.assert_blames(run.findings()[0], "faults_and_ends")
                self.assertEqual(int(run.stdout), status or STATUSES["abort"])

    def test_a_healthy_child_ends_as_without_us(self):
        for variant, (way, status) in enumerate(STATUSES.items()):
            with self.subTest(way):
                run = as_child("launches_and_ends", variant)
                self.assertEqual((run.status, int(run.stdout)), (0, status), run.stderr)
