"""The ways to switch the plug-in on and off, and to start pytest."""

import os
import subprocess
import sys

import pytest

FAULTS = """
    def test_guilty(): gpu.fault()
    def test_innocent(): gpu.work()
"""


def assert_one_red(result):
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_guilty - cudacheck: error: kernel scatter faulted*"])
    assert result.ret == 1


def test_it_does_nothing_unless_it_is_on(suite, run):
    suite("""
        import sys
        @pytest.mark.cudacheck(expect="leak")
        def test_guilty(): gpu.fault()
        def test_innocent(): gpu.work()
        def test_untouched():
            assert "cudacheck.so" not in open("/proc/self/maps").read()
            assert not [name for name in sys.modules if name.startswith("cudacheck.plugin.")]
    """)
    result = run("--strict-markers")
    result.stdout.fnmatch_lines(["FAILED *test_innocent - RuntimeError: CUDA error 700"])
    result.assert_outcomes(failed=1, passed=2)
    assert not result.errlines
    run("--cudacheck", "-k", "untouched").assert_outcomes(failed=1)


@pytest.mark.parametrize("line", ["cudacheck = on", "cudacheck = True", "cudacheck = All", "addopts = --cudacheck"])
def test_one_line_of_settings(pytester, suite, run, line):
    suite(FAULTS)
    pytester.makeini(f"[pytest]\n{line}")
    assert_one_red(run("test_suite.py"))
    run("--no-cudacheck").stdout.fnmatch_lines(["FAILED *test_innocent*"])


@pytest.mark.parametrize("table", ["pytest.ini_options", "pytest"])
def test_settings_in_toml(pytester, suite, run, table):
    suite(FAULTS)
    for value in '"redzones, leaks"', '["redzones", "leaks"]', "true":
        pytester.makepyprojecttoml(f"[tool.{table}]\ncudacheck = {value}")
        assert_one_red(run())


def test_the_bare_option_keeps_the_checks_of_the_settings(pytester, suite, run):
    suite("def test_warns(): gpu.copy_partly_written()")
    pytester.makeini("[pytest]\ncudacheck = uninit")
    run("--cudacheck").assert_outcomes(passed=1, warnings=1)
    run("--cudacheck=on").assert_outcomes(passed=1, warnings=0)


def test_a_suppression_file_is_found_from_the_settings(pytester, suite, run, monkeypatch):
    folder = suite("def test_one(): gpu.work(); gpu.bad_free()", "deep/test_suite").parent
    pytester.makefile(".supp", gpu="call=cuMemFree")
    pytester.makeini("[pytest]\ncudacheck = on\ncudacheck_flags = --suppress=gpu.supp")
    monkeypatch.chdir(folder)
    assert run().ret == 0
    assert run("-ocudacheck_flags=").ret == 1


def test_fixtures_alone_are_checked(suite, run):
    suite("@pytest.fixture\ndef broken(): gpu.fault()\ndef test_one(broken): pass")
    run("--cudacheck", "--setup-only").assert_outcomes(errors=1)


def test_a_path_after_the_option_is_no_value(pytester, suite, run):
    suite(FAULTS, "deep/down/test_suite")
    suite("def test_other(): assert False")
    pytester.makepyfile(**{"deep/down/conftest": "def pytest_addoption(parser): parser.addoption('--own')"})
    assert_one_red(run("--own=1", "--cudacheck", "deep/down"))


def test_conftest_runs_only_when_it_is_checked(pytester, suite, run):
    suite("def test_one(): gpu.work()")
    pytester.makeconftest("import gpu; gpu.note('libcudacheck' in open('/proc/self/maps').read())")
    assert run("--cudacheck").ret == 0
    assert (pytester.path / "notes").read_text().split()[::2] == ["True"]


@pytest.mark.parametrize("option", ["--cudacheck=memchek", "--cudacheck-flags=--nope", "--cudacheck-flags='"])
def test_a_bad_value_runs_nothing(suite, run, option):
    suite(FAULTS)
    result = run("--cudacheck", option)
    result.stderr.fnmatch_lines(["*[Ee][Rr][Rr][Oo][Rr]: *"])
    assert result.ret in (4, 125) and not result.stdout.str().strip()


@pytest.mark.parametrize("option", ["--collect-only", "--help", "--markers", "--fixtures", "--setup-plan"])
def test_listings_need_no_gpu(suite, run, option):
    suite(FAULTS)
    assert run("--cudacheck", option).ret == 0


def test_a_run_that_checked_nothing_fails(suite, run, mode):
    suite("def test_on_the_host(): pass")
    result = run("--cudacheck", *mode)
    result.stderr.fnmatch_lines(["*too little was checked: no CUDA call was seen*"])
    assert result.ret == 67
    assert run("--cudacheck", "--cudacheck-flags=--allow-no-cuda", *mode).ret == 0


def test_pytest_main_returns(pytester, suite, mode):
    suite(FAULTS)
    result = pytester.runpython_c(f"import pytest; print('status', int(pytest.main(['--cudacheck', *{mode}])))")
    result.stdout.fnmatch_lines(["FAILED *test_guilty - cudacheck*", "*1 failed, 1 passed*", "status 1"])


def test_the_interpreters_flags_stay(pytester, suite):
    suite("def test_flag(): gpu.work(); assert 'mine' in __import__('sys')._xoptions")
    assert pytester.run(sys.executable, "-X", "mine", "-m", "pytest", "--cudacheck").ret == 0


def test_a_pytest_inside_a_test_has_its_own_run(pytester, suite, run):
    suite(FAULTS, "inner/check_suite")
    suite("""
        import subprocess, sys
        @pytest.mark.cudacheck(allow="device-fault")
        def test_outer():
            command = [sys.executable, "-m", "pytest", "--cudacheck", "inner/check_suite.py"]
            done = subprocess.run(command, capture_output=True)
            assert b"1 failed, 1 passed" in done.stdout
    """)
    run("--cudacheck").assert_outcomes(passed=1)


def test_the_command_hands_on_what_it_got():
    show = ["sh", "-c", "grep SigIgn /proc/self/status; echo ${LC_CTYPE-none}"]
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
    wrapped = [sys.executable, "-m", "cudacheck", "--allow-no-cuda", *show]
    assert subprocess.check_output(wrapped, env=environment) == subprocess.check_output(show, env=environment)
