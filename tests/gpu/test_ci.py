"""The recipes of docs/ci.md, with an installed wrapper, on a copy of project/ outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from support import BUILD, ROOT, marked_place

SOURCE = ROOT / "tests/gpu/project"


def line_of(mark):
    return marked_place(SOURCE.rglob("*.*[uy]"), f" here: {mark}")[1]


class Recipes(unittest.TestCase):
    def setUp(self):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        self.project = shutil.copytree(SOURCE, folder / "project")
        (self.project / ".git").mkdir()
        subprocess.run(["make", "-sC", ROOT, "-o", "all", "install", f"DESTDIR={folder}", "PREFIX="], check=True)
        self.path = f"{folder}/bin:{os.environ['PATH']}"

    def shell(self, command, status):
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.project,
            env={**os.environ, "PATH": self.path},
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def assert_only_failure(self, name, file, line):
        (case,) = ElementTree.parse(self.project / "gpu.xml").iter("testcase")
        self.assertEqual(case.get("name"), name)
        self.assertTrue(case.find("failure").get("message").startswith(f"{file}:{line}: "), case[0].attrib)
        (result,) = json.loads((self.project / "gpu.sarif").read_text())["runs"][0]["results"]
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]), (file, line))

    @unittest.skipUnless(shutil.which("cmake"), "CMake is not installed")
    def test_ctest(self):
        self.shell("cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build -j", 0)
        flags = "--junit=../gpu.xml --sarif=../gpu.sarif --gen-suppressions=../gpu.supp"
        self.assertIn("100% tests passed", self.shell(f"cd build && cudacheck {flags} -- ctest -j4", 66).stdout)
        self.assert_only_failure("shift", "shift.cu", line_of("ctest"))
        self.shell("cudacheck --suppress=gpu.supp -- ctest --test-dir build", 0)

    @unittest.skipUnless(find_spec("torch") and find_spec("pytest"), "PyTorch or pytest is not installed")
    def test_pytest(self):
        done = self.shell(f"cudacheck --junit=gpu.xml --sarif=gpu.sarif -- {sys.executable} -m pytest tests", 66)
        self.assertIn("4 passed", done.stdout)
        self.assert_only_failure("tests/test_model.py::test_shape", "tests/test_model.py", line_of("pytest"))

    @unittest.skipUnless(shutil.which("mpirun"), "mpirun is not installed")
    def test_mpirun(self):
        mpirun = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe -n 3"
        self.shell(f"{mpirun} cudacheck --report=reports/ --exitcode=0 {BUILD}/samples/double_free", 0)
        self.assertIn("on 3 ranks: 0-2", self.shell("cudacheck report reports/", 66).stderr)
        self.shell(f"cudacheck --report=healthy/ env {mpirun} {BUILD}/samples/double_free_fixed", 0)
        next((self.project / "healthy").iterdir()).unlink()
        self.assertIn("ranks are missing", self.shell("cudacheck report healthy/", 67).stderr)

    @unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
    def test_torchrun(self):
        torchrun = f"{sys.executable} -m torch.distributed.run --master-addr=127.0.0.1 --nproc-per-node=4"
        for command in (f"cudacheck --report=reports/ {torchrun} ranks.py", "cudacheck report reports/"):
            summary = self.shell(command, 66).stderr
            self.assertIn("on 2 ranks: 1, 3", summary)
            self.assertIn(f"ranks.py:{line_of('torchrun')})", summary)
            self.assertNotIn("missing", summary)
