"""Which test gets a finding, and what becomes of it."""

import sys
from xml.etree import ElementTree

import pytest


def test_a_healthy_suite_passes(suite, run, mode):
    suite("""
        def test_waits(): gpu.work()
        def test_does_not_wait(): gpu.launch("harmless")
        def test_retries():
            pointer = gpu.ctypes.c_void_p()
            assert [bool(gpu.allocate(size, pointer).value) for size in (1 << 50, 64)] == [False, True]
    """)
    result = run("--cudacheck", *mode)
    result.assert_outcomes(passed=3, warnings=0)
    result.stderr.fnmatch_lines(["cudacheck: passed: no errors"])
    assert result.ret == 0


def test_the_finding_is_the_message_and_is_shown_once(pytester, suite, run, mode):
    suite("def test_guilty():\n    gpu.fault()  # <&>")
    result = run("--cudacheck", "--junitxml=out.xml", "-rN", *mode)
    message = ElementTree.parse(pytester.path / "out.xml").find(".//failure").get("message")
    assert message.startswith("cudacheck: error: kernel scatter faulted: CUDA_ERROR_ILLEGAL_ADDRESS")
    assert "at test_guilty (test_suite.py:5)\n      5 | gpu.fault()  # <&>\n" in message
    assert "run pytest with --cudacheck-flags=--blame=dump\n" in message
    assert (result.stdout.str() + result.stderr.str()).count("scatter faulted") == 1


def test_its_own_failure_is_kept(suite, run):
    suite("""
        import unittest
        def test_raises(): gpu.fault(); gpu.synchronize()
        class TestOld(unittest.TestCase):
            def test_asserts(self): gpu.bad_free(); self.assertEqual(1, 2)
        def test_skips(): gpu.bad_free(); pytest.skip("too late")
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(
        [
            "cudacheck: error: kernel*",
            "*own failure*",
            "*CUDA error 700",
            "*cuMemFree failed*",
            "*own failure*",
            "*1 != 2",
        ]
    )


def test_each_test_that_meets_one_place_fails(suite, run):
    suite("""
        @pytest.mark.parametrize("name", ["a (call)", "ü\\n"])
        def test_twice(name): gpu.bad_free()
        def test_after(): gpu.work()
    """)
    run("--cudacheck").assert_outcomes(failed=2, passed=1)


def test_a_slow_kernel_is_waited_for(suite, run):
    suite("""
        import ctypes, threading
        def test_slow():
            flag = ctypes.c_int(0)
            gpu.launch("scatter", 700, until=flag)
            threading.Timer(1.5, setattr, (flag, "value", 1)).start()
        def test_after(): gpu.work()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_slow - *"])


def test_a_kernel_that_stays_gets_a_warning(suite, run):
    suite("""
        import ctypes
        flag = ctypes.c_int(0)
        def test_starts(): gpu.launch("server", until=flag)
        def test_stops(): flag.value = 1; gpu.work()
    """)
    result = run("--cudacheck", "--cudacheck-flags=--sync-limit=0.3")
    result.assert_outcomes(passed=2, warnings=1)
    result.stdout.fnmatch_lines(["*test_starts", "*the GPU is still busy*"])


def test_fixtures_answer_for_their_own(suite, run):
    suite("""
        @pytest.fixture
        def before(): gpu.fault()
        @pytest.fixture
        def after():
            yield
            gpu.fault()
        def test_before(before): pass
        def test_after(after): pass
        def test_innocent(): gpu.work()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(errors=2, passed=2)
    result.stdout.fnmatch_lines(
        ["*setup of test_before*", "*scatter faulted*", "*teardown of test_after*", "*faulted*"]
    )


def test_a_child_process_counts_for_its_test(suite, run, mode):
    suite("""
        import subprocess, sys
        def test_parent(): subprocess.run([sys.executable, "-c", "import gpu; gpu.fault()"], check=True)
        def test_innocent(): gpu.work()
    """)
    result = run("--cudacheck", *mode)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_parent - *scatter faulted*"])


def test_an_import_answers_for_its_own(suite, run):
    suite("gpu.fault()\ndef test_innocent(): pass")
    result = run("--cudacheck")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*ERROR collecting test_suite.py*", "*scatter faulted*"])
    suite("def test_later(): gpu.work()", "test_well")
    run("--cudacheck", "--continue-on-collection-errors").stdout.fnmatch_lines(["FAILED *after a sticky error in an*"])


def test_a_rerun_keeps_the_finding(pytester, suite, run):
    pytester.makeconftest("""
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, log=False, nextitem=nextitem)
            runtestprotocol(item, nextitem=nextitem)
            return True
    """)
    suite("""
        def test_call(): gpu.bad_free()
        def test_kernel(): gpu.fault()
        @pytest.mark.cudacheck(expect="api-error")
        def test_marked(): gpu.bad_free()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_call - *cuMemFree failed*", "FAILED *test_kernel - *faulted*"])


@pytest.mark.parametrize("code", ["import atexit; atexit.register(gpu.bad_free)", "gpu.bad_free()"])
def test_an_error_outside_the_tests_fails_the_run(suite, run, code):
    suite(f"{code}\ndef test_fine(): gpu.work()")
    result = run("--cudacheck")
    result.assert_outcomes(passed=1)
    result.stderr.fnmatch_lines(["*cuMemFree failed*"])
    assert result.ret == 66


def test_warnings_go_to_the_summary(suite, run, mode):
    suite("def test_partly(): gpu.copy_partly_written()")
    result = run("--cudacheck=uninit", "-Werror", *mode)
    result.assert_outcomes(passed=1, warnings=1)
    result.stdout.fnmatch_lines(["*warnings summary*", "*test_partly", "*CudacheckWarning: cudacheck: warning: *"])
    assert result.ret == 0 and "cudacheck: warning" not in result.stderr.str()
    run("--cudacheck=uninit", "--cudacheck-flags=--strict-warnings", *mode).assert_outcomes(failed=1)


def test_markers_accept_findings(pytester, suite, mode):
    suite("""
        @pytest.mark.cudacheck(expect="device-fault")
        def test_kind(): gpu.fault()
        @pytest.mark.cudacheck(expect=["kernel=scat* error=700", "call=cuMemFree"])
        def test_rules(): gpu.bad_free(); gpu.fault()
        @pytest.mark.cudacheck(allow="API-Error")
        class TestAllowed:
            def test_with(self): gpu.bad_free()
            def test_without(self): gpu.work()
        @pytest.mark.xfail(strict=True)
        def test_known(): gpu.fault()
    """)
    outer = [sys.executable, "-m", "cudacheck", "--junit=outer.xml"]
    result = pytester.run(*outer, sys.executable, "-m", "pytest", "--cudacheck", *mode)
    result.assert_outcomes(passed=4, xfailed=1)
    assert result.ret == 0
    assert ElementTree.parse(pytester.path / "outer.xml").find(".//failure") is None


def test_markers_accept_nothing_else(suite, run):
    suite("""
        @pytest.mark.cudacheck(expect="device-fault")
        def test_unmet(): gpu.work()
        @pytest.mark.cudacheck(allow="call=cuMemAlloc")
        def test_other(): gpu.bad_free()
        @pytest.mark.cudacheck(allow="api-error")
        def test_allowed(): gpu.bad_free()
        def test_next(): gpu.bad_free()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=3, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_unmet - cudacheck: no finding matched expect='device-fault'"])


def test_a_shared_rule_is_validated_once(pytester, suite, run):
    pytester.makeconftest("""
        import gpu
        from cudacheck.plugin import reader
        run = reader.run
        reader.run = lambda *args: gpu.note("started") or run(*args)
    """)
    suite("""
        pytestmark = pytest.mark.cudacheck(allow=["leak", "nan"])
        @pytest.mark.parametrize("index", range(5))
        def test_marked(index): gpu.work()
    """)
    run("--cudacheck").assert_outcomes(passed=5)
    assert (pytester.path / "notes").read_text().count("started") == 2


@pytest.mark.parametrize("marker", ["expect='leaks'", "allow='kernal=x'", "allow=3", "'leak'", "expected='leak'"])
def test_a_bad_marker_is_an_error(suite, run, marker):
    suite(f"@pytest.mark.cudacheck({marker})\ndef test_marked(): gpu.work()")
    result = run("--cudacheck")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["the cudacheck marker *"])


def test_a_suppression_file_holds(pytester, suite, run):
    suite("def test_known(): gpu.fault()\ndef test_new(): gpu.fault()\ndef test_fine(): gpu.work()")
    pytester.makefile(".supp", gpu="test=*test_known")
    pytester.makeini("[pytest]\ncudacheck = on\ncudacheck_flags = --suppress=gpu.supp")
    run().assert_outcomes(passed=2, failed=1)


@pytest.mark.parametrize("target", ["json.loads", "json.dumps", "subprocess.Popen", "os.read", "os.write", "os.getpid"])
def test_a_mock_does_not_reach_the_plugin(suite, run, target):
    suite(f"""
        from unittest import mock
        @pytest.fixture(autouse=True)
        def patched():
            with mock.patch("{target}"): yield
        def test_guilty(): gpu.bad_free()
        @pytest.mark.cudacheck(expect="api-error")
        def test_marked(): gpu.bad_free()
        def test_innocent(): gpu.work()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=1, passed=2)
    result.stdout.fnmatch_lines(["FAILED *test_guilty - *cuMemFree failed*"])


def test_the_whole_test_answers_for_its_subtests(suite, run):
    suite("""
        def parts(subtests):
            for index in range(3):
                with subtests.test(index=index): gpu.bad_free() if index == 1 else gpu.work()
        def test_guilty(subtests): parts(subtests)
        @pytest.mark.cudacheck(expect="api-error")
        def test_marked(subtests): parts(subtests)
    """)
    run("--cudacheck").assert_outcomes(failed=1, passed=1)


@pytest.mark.parametrize("mode", [(), ("-n1",)])
def test_a_lasting_child_counts_for_the_running_test(suite, run, mode):
    suite("""
        import concurrent.futures, multiprocessing
        pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        def test_first(): pool.submit(gpu.work).result()
        def test_second(): pool.submit(gpu.bad_free).result(); pool.shutdown()
    """)
    result = run("--cudacheck", *mode)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["*by a process that has run since *test_first", "FAILED *test_second - *"])
    assert "during test_suite.py::test_first" not in result.stdout.str() + result.stderr.str()


def test_an_xfail_hides_no_finding(suite, run):
    suite("""
        @pytest.mark.xfail(raises=AssertionError)
        def test_narrow(): gpu.fault(); assert False
        @pytest.mark.xfail
        def test_wide(): gpu.bad_free(); assert False
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=1, xfailed=1, warnings=1)
    result.stdout.fnmatch_lines(["*expected to fail, and has a finding:", "*cuMemFree failed*", "FAILED *test_narrow*"])


def test_a_run_that_is_killed_still_shows_its_findings(suite, run):
    suite("def test_guilty(): gpu.fault()\ndef test_killed(): os.kill(os.getpid(), 9)")
    result = run("--cudacheck")
    result.stderr.fnmatch_lines(["*kernel scatter faulted*", "*during *test_guilty*"])
    assert result.ret == 137


def test_a_test_in_a_fork_answers_for_its_own_findings(pytester, suite, run):
    pytester.makeconftest("""
        import os, pickle
        from _pytest.runner import runtestprotocol
        def pytest_runtest_protocol(item):
            if not os.fork():
                item.path.with_name("reports").write_bytes(pickle.dumps(runtestprotocol(item, log=False)))
                os._exit(0)
            os.wait()
            for report in pickle.loads(item.path.with_name("reports").read_bytes()):
                item.ihook.pytest_runtest_logreport(report=report)
            return True
    """)
    suite("""
        def test_guilty(): gpu.fault()
        @pytest.mark.cudacheck(expect="api-error")
        def test_marked(): gpu.bad_free()
        def test_warns(): gpu.copy_partly_written()
        def test_innocent(): gpu.work()
    """)
    result = run("--cudacheck=uninit")
    result.assert_outcomes(failed=1, passed=3)
    result.stdout.fnmatch_lines(["FAILED *test_guilty - cudacheck: error: kernel scatter faulted*"])
    result.stderr.fnmatch_lines(["*warning: *cuMemcpyDtoH*"])


def test_an_ignored_sigchld_changes_nothing(suite, run):
    suite("""
        import signal
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        @pytest.mark.cudacheck(allow="leak")
        def test_guilty(): gpu.bad_free()
        @pytest.mark.cudacheck(expect="api-error")
        def test_marked(): gpu.bad_free()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["FAILED *test_guilty - *cuMemFree failed*"])
