"""initcheck, racecheck, synccheck and nancheck. The programs are in tests/inside."""

import sys

from support import BUILD, ROOT, Case

sys.path.append(str(ROOT / "tests/inside"))
from cases import check_all  # noqa: E402


class Inside(Case):
    def assert_cases_pass(self, *sources):
        for build in ("plain", "debug", "cubin"):
            with self.subTest(build):
                count, problems = check_all(str(BUILD / "libcudacheck.so"), BUILD / f"gpu/checks-{build}", sources, 8)
                self.assertFalse(problems, "\n".join(["", *problems]))
                self.assertGreater(count, 15)

    def test_initcheck(self):
        self.assert_cases_pass("unwritten.cu", "unwritten_paths.cu", "transfers.cu")

    def test_racecheck(self):
        self.assert_cases_pass("hazards.cu", "orderings.cu")

    def test_synccheck(self):
        self.assert_cases_pass("barriers.cu")

    def test_nancheck(self):
        self.assert_cases_pass("nans.cu")

    def test_cooperation(self):
        self.assert_cases_pass("cooperation.cu")
