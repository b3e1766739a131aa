"""Each test runs a small suite in a pytest of its own, on the fake driver."""

import os
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def suite(pytester, monkeypatch):
    """Writes test_suite.py, in which `gpu` is tests/python/site-packages/gpu.py."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(ROOT / "build/tests/fake"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/python/site-packages"), prepend=os.pathsep)
    monkeypatch.setenv("TMPDIR", str(pytester.mkdir("tmp")))
    monkeypatch.setenv("COLUMNS", "160")

    def write(source, name="test_suite"):
        return pytester.makepyfile(**{name: "import os\nimport gpu\nimport pytest\n" + textwrap.dedent(source)})

    yield write
    assert not list(pytester.path.glob("tmp/cudacheck.*"))


@pytest.fixture
def run(pytester, suite):
    return lambda *args: pytester.runpytest_subprocess(*args, timeout=100)


@pytest.fixture(params=[(), ("-n2",)], ids=["alone", "xdist"])
def mode(request):
    return request.param
