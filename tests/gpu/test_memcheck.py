"""CHECKS=memcheck. The programs are in tests/inside and generated.py."""

import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

from support import BUILD, ROOT, Case, checked, first_place, here, native

sys.path.append(str(ROOT / "tests/inside"))
from cases import check_all  # noqa: E402

SOURCES = ("objects.cu", "paths.cu", "graphs.cu", "pieces.cu", "hardware.cu")


class Inside(Case):
    def test_each_way_to_build(self):
        for build in ("plain", "debug", "separate", "cubin"):
            with self.subTest(build):
                count, problems = check_all(str(BUILD / "libcudacheck.so"), BUILD / f"gpu/inside-{build}", SOURCES, 8)
                self.assertEqual(problems, [])
                self.assertGreater(count, 100)

    def test_random_kernels(self):
        plain, run = native(BUILD / "gpu/random"), checked(BUILD / "gpu/random", CHECKS="memcheck")
        self.assertEqual((run.status, run.stdout), (0, plain.stdout))
        self.assertEqual({line.split()[1] for line in run.stdout.splitlines()}, {"0"})
        wrong = {line.split()[0] for line in run.stdout.splitlines() if line.startswith("wrong")}
        self.assertEqual({x["launches"][0]["kernel"] for x in run.findings()}, wrong)
        self.assertGreater(len(wrong), 50)


class Generated(Case):
    def overrun(self, name, framework, *variables):
        if not find_spec(framework):
            raise unittest.SkipTest(f"{framework} is not installed")
        with tempfile.TemporaryDirectory() as cache:
            program = (sys.executable, ROOT / "tests/gpu/generated.py", name)
            run = checked("env", f"CUPY_CACHE_DIR={cache}", *variables, *program, CHECKS="memcheck", NO_POOLS="1")
        self.assertEqual(
            [(x["kind"], x["bytes"], x["certain"]) for x in run.findings()], [("overrun", 4, True)], run.stderr
        )
        [finding] = run.findings()
        self.assertEqual(finding["access"], {"space": "global", "op": "write", "size": 4}, run.stderr)
        self.assertEqual(first_place(finding["launches"][0]), here(name), run.stderr)
        return finding["launches"][0]["location"]

    def test_triton(self):
        location = self.overrun("triton", "triton")
        self.assertEqual((Path(location["file"]).name, location["line"]), here("triton store"))

    def test_nvrtc(self):
        location = self.overrun("nvrtc", "cupy")
        self.assertEqual((location["line"], location["thread"]), (2, [1000, 0, 0]))

    def test_cupy(self):
        self.overrun("cupy", "cupy", "CUPY_COMPILE_WITH_PTX=1")
