"""--blame=dump against the real driver. The programs are in lines.cu."""

import shlex
import shutil
import sys
import tempfile
import unittest
from importlib.util import find_spec
from pathlib import Path

from support import BUILD, CASES, ROOT, Case, dumped, first_place, here, marked_place, native

LINES, DEBUG, SEPARATE, NO_LINES = (BUILD / f"gpu/lines-{x}" for x in ("lineinfo", "debug", "separate", "none"))
FRAMEWORKS = (sys.executable, ROOT / "tests/gpu/frameworks.py")
PUT = "put(float*, unsigned long)"
FAILS = "fails(float*, int, unsigned long, void (*)())"
ABORTED = 134


def inside(name):
    return marked_place(ROOT.glob("tests/gpu/*.*[uy]"), f" inside: {name}")


def place(frame):
    return Path(frame.get("file", "")).name, frame.get("line")


class Dump(Case):
    def fault(self, *command, **arguments):
        run = dumped(*command, **arguments)
        self.assertEqual((run.status, len(run.findings())), (ABORTED, 1), run.stderr)
        return run.findings()[0]

    def location(self, *command):
        return self.fault(*command)["launches"][0]["location"]


class Lines(Dump):
    def test_each_kind_has_its_line_and_the_code_that_cuda_gives(self):
        for kind in "01234":
            with self.subTest(kind):
                finding = self.fault(LINES, "of_kind", kind)
                self.assertEqual(finding["error"]["code"], int(native(LINES, "of_kind", kind).stdout))
                self.assert_blames(finding, "of_kind", FAILS)
                self.assertEqual(place(finding["launches"][0]["location"]), inside(f"kind {kind}"))

    def test_a_call_through_a_bad_pointer_has_no_line_and_no_code(self):
        finding = self.fault(LINES, "of_kind", "5")
        self.assert_blames(finding, "of_kind", FAILS)
        self.assertIn("bad pointer", finding["dump"]["problem"])
        self.assertNotIn("error", finding)

    def test_inlined_callers(self):
        location = self.location(LINES, "inlined")
        frames = [location, *location["callers"]]
        self.assertEqual([place(frame) for frame in frames], [inside("fetch"), inside("doubled"), inside("load")])
        self.assertEqual([frame["function"] for frame in frames], ["fetch", "doubled<float>", "load"])
        self.assertEqual((location["source"][:19], location["thread"]), ("return from[index];", [0, 0, 0]))

    def test_the_toolkits_functions_are_trimmed(self):
        # With separate compilation the line table has no place for the atomicAdd in add_to.
        for program, users_line in ((LINES, "add_to"), (DEBUG, "add_to"), (SEPARATE, "calls")):
            with self.subTest(program.name):
                finding = self.fault(program, "called")
                self.assert_blames(finding, "called", "calls(float*, unsigned long)")
                self.assertEqual(place(finding["launches"][0]["location"]), inside(users_line))

    def test_without_lineinfo(self):
        finding = self.fault(NO_LINES, "inlined")
        self.assertEqual(set(finding["launches"][0]["location"]), {"function", "offset", "block", "thread"})
        self.assertIn("-lineinfo", finding["dump"]["problem"])

    def test_block_and_thread_are_right_or_left_out(self):
        self.assertEqual(self.location(LINES, "of_kind", "0")["thread"], [37, 0, 0])
        self.assertNotEqual(self.location(LINES, "lanes_leave").get("thread"), [31, 0, 0])
        right = {"block": [700, 2, 0], "warp": [[0, 2, 0], [15, 3, 0]]}
        for rounds in ("0", "1", "300"):
            with self.subTest(rounds):
                location = self.location(LINES, "among_blocks", rounds)
                self.assertEqual(place(location), inside("one_of_many"))
                self.assertEqual({key: location.get(key, value) for key, value in right.items()}, right)
        self.assertIn("warp", location)


class Launches(Dump):
    def test_a_fault_that_no_wait_notices(self):
        for variant in "012345":
            with self.subTest(variant):
                self.assert_blames(self.fault(LINES, "unnoticed", variant), "unnoticed", PUT)
        self.assertIn("before\n", dumped(LINES, "unnoticed", "1").stdout)

    def test_streams_that_were_waited_for_are_cleared(self):
        self.assert_blames(self.fault(LINES, "after_other_streams"), "after_other_streams", PUT)

    def test_one_round_of_many(self):
        for bad_round in ("0", "1500", "2999"):
            finding = self.fault(LINES, "alternating", bad_round)
            self.assert_blames(finding, "alternating", PUT)
            self.assertEqual(finding["launches"][0].get("args", [0, 1 << 34])[1], 1 << 34)

    def test_one_kernel_twice_in_a_graph(self):
        finding = self.fault(LINES, "twice_in_graph", "0")
        self.assertIn(here("twice_in_graph 0"), map(first_place, finding["launches"]))
        self.assert_blames(self.fault(LINES, "twice_in_graph", "1"), "twice_in_graph 1", "load(float*, unsigned long)")
        finding = self.fault(LINES, "twice_in_graph", "0", flags=["--sync"])
        self.assertEqual([*map(first_place, finding["launches"])], [here("twice_in_graph 0")], finding["hint"])

    def test_other_contexts_and_modules(self):
        self.assertIn(here("second_context"), map(first_place, self.fault(CASES, "second_context")["launches"]))
        for case in ("graph_updated", "among_threads"):
            with self.subTest(case):
                self.assert_blames(self.fault(CASES, case), case)
        self.assert_blames(self.fault(CASES, "driver_module"), "driver_module", "give_up")


class Files(Dump):
    def test_a_process_without_the_library(self):
        run = dumped("sh", "-c", f"env -u LD_PRELOAD {LINES} inlined; true")
        self.assertEqual(run.status, 66, run.stderr)
        self.assertEqual(place(run.findings()[0]["launches"][0]["location"]), inside("fetch"))

    def test_a_disabled_child_is_not_aborted(self):
        run = dumped("env", "CUDACHECK_DISABLE=1", LINES, "of_kind", "1", flags=["--allow-no-cuda"])
        self.assertEqual((run.status, run.stdout), (0, "716\n"))

    def test_a_dump_that_cannot_be_written(self):
        run = dumped(LINES, "inlined", CUDA_COREDUMP_FILE="/dev/full")
        self.assert_blames(run.findings()[0], "inlined", "load(float*, unsigned long)")
        self.assertIn("no line inside the kernel", run.stderr)

    def test_the_programs_own_settings(self):
        for flags in ([], ["--blame=history"]):
            with self.subTest(flags), tempfile.TemporaryDirectory() as folder:
                run = dumped(CASES, "sets_up_dumps", flags=flags, OWN_DUMP=f"{folder}/own.%p")
                self.assertEqual((run.status, run.stdout.split()[:5]), (ABORTED, ["0"] * 5), run.stderr)
                self.assert_blames(run.findings()[0], "sets_up_dumps")
                self.assertEqual([Path(run.findings()[0]["dump"]["file"])], list(Path(folder).iterdir()))

    def test_the_users_file(self):
        with tempfile.TemporaryDirectory() as folder:
            finding = self.fault(LINES, "inlined", CUDA_COREDUMP_FILE=f"{folder}/%h.%t.%p")
            self.assertEqual([Path(finding["dump"]["file"])], list(Path(folder).iterdir()))
            self.assertEqual(place(finding["launches"][0]["location"]), inside("fetch"))

    @unittest.skipUnless(shutil.which("cuda-gdb"), "cuda-gdb is not installed")
    def test_a_kept_dump_opens(self):
        with tempfile.TemporaryDirectory() as folder:
            run = dumped(LINES, "inlined", flags=[f"--keep-dump={folder}/kept"])
            command = shlex.split(run.stderr.split("to open the dump, run: ")[1].splitlines()[0])
            self.assertIn("load<<<(1,1,1),(1,1,1)>>>", native(*command, "-batch").stdout)
            self.assertEqual(len(list(Path(folder, "kept").iterdir())), 1)

    @unittest.skipUnless(shutil.which("compute-sanitizer"), "compute-sanitizer is not installed")
    def test_the_hint_can_be_pasted(self):
        command = self.fault(LINES, "of_kind", "2")["hint"].split("run: ")[-1]
        self.assertIn("shared read of 4 bytes", native("sh", "-c", f'PATH="{BUILD}:$PATH"; {command}').stderr)


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class Python(Dump):
    def test_a_graph(self):
        [launch] = self.fault(*FRAMEWORKS, "in_graph")["launches"]
        self.assertEqual(first_place(launch), here("in_graph"))

    @unittest.skipUnless(find_spec("triton"), "Triton is not installed")
    def test_triton_has_its_python_line(self):
        [launch] = self.fault(*FRAMEWORKS, "in_triton")["launches"]
        self.assertEqual((first_place(launch), place(launch["location"])), (here("in_triton"), inside("in_triton")))
        self.assertIn("tl.load", launch["location"]["source"])
