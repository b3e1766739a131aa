"""After a sticky error or a crash the run goes on in a new process, and is still one run."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

MIXED = """
    import warnings
    def test_before(record_property): gpu.work(); warnings.warn("early"); record_property("speed", 3)
    @pytest.mark.skip(reason="not today")
    def test_skipped(): pass
    def test_guilty(): gpu.fault()
    def test_between(): gpu.work()
    def test_guilty_too(): gpu.fault()
    def test_after(): gpu.work()
"""


def notes(pytester):
    return [line.split() for line in (pytester.path / "notes").read_text().splitlines()]


def test_the_run_reads_as_one(pytester, suite, run):
    suite(MIXED)
    result = run("--cudacheck", "--junitxml=out.xml", "-ojunit_family=xunit1", "-ra")
    result.assert_outcomes(passed=3, failed=2, skipped=1, warnings=1)
    result.stdout.fnmatch_lines(["test_suite.py .sF.F. *100%*", "*UserWarning: early", "SKIPPED *not today"])
    assert result.stdout.str().count("test session starts") == result.stdout.str().count("FAILURES") == 1
    junit = ElementTree.parse(pytester.path / "out.xml")
    assert len(junit.findall(".//testcase")) == 6 and junit.find(".//property").get("name") == "speed"
    assert result.ret == 1


@pytest.mark.parametrize("dist", ["load", "loadscope", "loadfile", "loadgroup", "worksteal", "each"])
def test_xdist_runs_each_test_once(pytester, suite, run, dist):
    for name, size in ("test_one", 6), ("test_two", 1), ("test_three", 2):
        suite(
            f"""
            @pytest.mark.parametrize("index", range({size}))
            def test_it(index):
                gpu.note(f"{name}-{{index}}")
                gpu.fault() if index in (0, 1, 4) else gpu.work()
            """,
            name,
        )
    result = run("--cudacheck", "-n2", f"--dist={dist}", "--max-worker-restart=0")
    times = 2 if dist == "each" else 1
    result.assert_outcomes(failed=6 * times, passed=3 * times)
    assert len(notes(pytester)) == 9 * times and len({name for name, _ in notes(pytester)}) == 9
    assert result.ret == 1 and "crash" not in result.stdout.str()


@pytest.mark.parametrize("mode", [(), ("-n1",)])
def test_the_old_process_has_ended_and_cleaned_up(pytester, suite, run, mode):
    suite("""
        @pytest.fixture(scope="session", autouse=True)
        def server():
            gpu.note("up")
            yield
            gpu.note("down")
            gpu.synchronize()
        @pytest.fixture(autouse=True)
        def waits():
            yield
            gpu.synchronize()
        @pytest.mark.cudacheck(expect="device-fault")
        def test_guilty(): gpu.fault()
        def test_after():
            gpu.work()
            assert not os.path.exists("/proc/" + open("notes").read().split()[1])
    """)
    result = run("--cudacheck", *mode)
    result.assert_outcomes(passed=2, warnings=2)
    assert [word for word, _ in notes(pytester)] == ["up", "down", "up", "down"]
    assert result.ret == 0


def test_other_errors_keep_the_process(pytester, suite, run):
    suite("def test_one(): gpu.note(1); gpu.bad_free()\ndef test_two(): gpu.note(2); gpu.work()")
    run("--cudacheck").assert_outcomes(passed=1, failed=1)
    assert len({pid for _, pid in notes(pytester)}) == 1


@pytest.mark.parametrize("mode", [(), ("-n2",), ("-n1", "--dist=loadfile", "--max-worker-restart=0")])
def test_a_crash_is_one_red_test(suite, run, mode):
    suite("""
        def test_before(): gpu.work()
        def test_aborts(): gpu.fault(); gpu.cuda.cuCtxSynchronize(); os.abort()
        def test_guilty(): gpu.fault()
        def test_after(): gpu.work()
    """)
    result = run("--cudacheck", *mode)
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["FAILED *test_aborts - cudacheck: error: kernel scatter faulted*"])
    assert result.ret == 1


def test_a_crash_without_a_finding_is_one_too(suite, run, mode):
    suite("def test_aborts(): os.abort()\ndef test_after(): gpu.work()")
    result = run("--cudacheck", *mode)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*crashed while running*" if mode else "*the process ended during this test"])


def test_a_dump_ends_only_its_test(suite, run):
    suite("def test_guilty(): gpu.fault()\ndef test_after(): gpu.work()")
    result = run("--cudacheck", "--cudacheck-flags=--blame=dump")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*faulted*", "*the driver aborts the program after a GPU core dump"])


@pytest.mark.parametrize(("option", "failed", "passed"), [("-x", 1, 1), ("--maxfail=2", 2, 2), ("--sw", 1, 1)])
def test_a_limit_on_failures_holds(suite, run, option, failed, passed):
    suite(MIXED)
    run("--cudacheck", option).assert_outcomes(failed=failed, passed=passed, skipped=1)


def test_last_failed_sees_the_whole_run(suite, run):
    suite(MIXED)
    run("--cudacheck", "--lf").assert_outcomes(failed=2, passed=3, skipped=1)
    run("--cudacheck", "--lf").assert_outcomes(failed=2)


def test_the_first_order_holds(pytester, suite, run):
    pytester.makeconftest("import random\ndef pytest_collection_modifyitems(items): random.shuffle(items)")
    suite("""
        @pytest.mark.parametrize("index", range(12))
        def test_it(index): gpu.note(index); gpu.work() if index % 4 else gpu.fault()
    """)
    run("--cudacheck").assert_outcomes(failed=3, passed=9)
    assert sorted(int(index) for index, _ in notes(pytester)) == list(range(12))


@pytest.mark.parametrize("mode", [(), ("-n1",)])
def test_another_collection_stops_the_run(suite, run, mode):
    suite("""
        @pytest.mark.parametrize("pid", [os.getpid()])
        def test_guilty(pid): gpu.fault()
        def test_after(): pass
    """)
    result = run("--cudacheck", *mode)
    result.stdout.fnmatch_lines(["FAILED *test_guilty*", "*Interrupted: *collected other tests*"])
    assert result.ret == 2


@pytest.mark.parametrize("mode", [(), ("-n1",), ("-n2",)])
def test_coverage_adds_up(pytester, suite, run, mode):
    suite("def test_guilty():\n    gpu.fault()\ndef test_after():\n    gpu.work()")
    run("--cudacheck", "--cov=.", "--cov-report=json", *mode).assert_outcomes(failed=1, passed=1)
    assert json.loads((pytester.path / "coverage.json").read_text())["totals"]["missing_lines"] == 0


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 2), (signal.SIGTERM, 143)])
def test_a_request_to_stop_is_obeyed(pytester, suite, number, status):
    suite("""
        import time
        def test_sleeps(): gpu.work(); print("asleep", flush=True); time.sleep(60)
        def test_after(): gpu.note("after")
    """)
    command = [sys.executable, "-m", "pytest", "-sq", "--cudacheck"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)) as job:
        assert job.stdout.readline() == b"asleep\n"
        job.send_signal(number)
        job.communicate(timeout=30)
    assert job.returncode == status
    assert not (pytester.path / "notes").exists()


@pytest.mark.parametrize("mode", [(), ("-n1",)])
def test_a_set_of_parameters_keeps_its_order(pytester, suite, run, mode, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    suite("""
        @pytest.mark.parametrize("case", {(name,) for name in "abcdef"})
        def test_it(case): gpu.note(case[0] + os.environ.get("PYTHONHASHSEED", "")); gpu.fault()
    """)
    run("--cudacheck", *mode).assert_outcomes(failed=6)
    assert sorted(name for name, _ in notes(pytester)) == list("abcdef")


def test_a_failed_subtest_stays_failed(suite, run):
    suite("""
        def test_parts(subtests):
            with subtests.test(): assert False
        def test_guilty(): gpu.fault()
        def test_after(): gpu.work()
    """)
    result = run("--cudacheck")
    result.assert_outcomes(failed=3, passed=1)
    run("--cudacheck", "--lf").assert_outcomes(failed=3)


def test_a_worker_keeps_its_name_and_its_files(pytester, suite, run):
    suite("""
        @pytest.mark.parametrize("index", range(3))
        def test_guilty(index, tmp_path, worker_id):
            assert worker_id == "gw0"
            (tmp_path / "kept").touch(); gpu.fault()
    """)
    result = run("--cudacheck", "-v", "-n1", "--basetemp=base")
    assert [line.split()[0] for line in result.outlines if "%] FAILED" in line] == ["[gw0]"] * 3
    assert len(list(pytester.path.glob("base/*/test_guilty_?_0/kept"))) == 3


def test_files_of_the_earlier_process_are_kept(pytester, suite):
    suite("""
        import logging
        def test_guilty():
            logging.error("first"); gpu.fault()
        def test_after():
            logging.error("second"); gpu.work()
    """)
    coverage = [sys.executable, "-m", "coverage"]
    assert pytester.run(*coverage, "run", "--source=.", "-m", "pytest", "--cudacheck", "--log-file=log").ret == 1
    assert pytester.run(*coverage, "report", "--fail-under=100").ret == 0
    assert (pytester.path / "log").read_text().split()[2::3] == ["first", "second"]


@pytest.mark.parametrize("options", [(), ("--basetemp=base",)])
def test_temporary_files_and_properties_are_kept(pytester, suite, options):
    suite("""
        @pytest.fixture(scope="session", autouse=True)
        def shared(tmp_path_factory, record_testsuite_property):
            tmp_path_factory.mktemp("shared", numbered=False)
            record_testsuite_property("card", "fake")
        @pytest.mark.parametrize("index", range(5))
        def test_guilty(index, tmp_path, record_testsuite_property):
            gpu.note(tmp_path)
            record_testsuite_property("index", index)
            gpu.fault() if index != 1 else os.abort()
    """)
    assert pytester.run(sys.executable, "-m", "pytest", "--cudacheck", "--junitxml=out.xml", *options).ret == 1
    assert [os.path.isdir(folder) for folder, _ in notes(pytester)] == [True] * 5
    values = [each.get("value") for each in ElementTree.parse(pytester.path / "out.xml").iter("property")]
    assert values == ["fake", "0", "2", "3", "4"]


def test_a_dependency_on_an_earlier_process_holds(suite, run):
    suite("""
        @pytest.mark.dependency()
        def test_good(): gpu.work()
        @pytest.mark.dependency()
        def test_guilty(): gpu.fault()
        @pytest.mark.dependency(depends=["test_good"])
        def test_runs(): pass
        @pytest.mark.dependency(depends=["test_guilty"])
        def test_is_skipped(): pass
    """)
    run("--cudacheck", "-v").stdout.fnmatch_lines(["*test_runs PASSED*", "*test_is_skipped SKIPPED*"])
