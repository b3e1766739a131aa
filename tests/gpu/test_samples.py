"""Each sample is caught at its marked line, and its twin is clean."""

import unittest
from importlib.util import find_spec

from support import BUILD, ROOT, checked, first_place, marked_place, native, suspects

FAILING_CALLS = {
    "wrong_direction": ("cudaMemcpy", {1}, "wrong-direction"),
    "host_pointer_in_copy": ("cudaMemcpy", {1}, "wrong-direction"),
    "copy_past_end": ("cudaMemcpy", {1}, "out-of-range"),
    "double_free": ("cudaFree", {1}, "double-free"),
    "malloc_without_address": ("cudaMalloc", {1}, "null-pointer"),
    "block_too_large": ("cudaLaunchKernel", {1, 9}, "block-too-large"),
}
FAULTS = {
    "wild_write": ("scatter(float*, unsigned long)", 700, None),
    "device_assert": ("count_label(int*, int)", 710, None),
    "host_pointer_to_kernel": ("square(float*)", 700, "host-pointer"),
    "never_waited_for": ("clear(float*)", 700, "null-pointer"),
}
SILENT = {
    "overrun": ("redzones", "overrun", 96),
    "write_after_free": ("redzones", "use-after-free", 4),
    "read_past_end": ("guards", "device-fault", None),
    "shared_overrun": ("memcheck", "overrun", 4),
    "never_written": ("uninit", "uninitialized", 3000),
    "leak": ("leaks", "leak", 40000),
    "pageable_copy": ("advice", "advice", None),
}
RACES = {"stream_race": "missing-wait", "result_read_early": "missing-wait", "tensor_reused_early": "freed-too-soon"}
INSIDE = {
    "reads_unwritten": ("initcheck", "uninitialized", "error"),
    "missing_barrier": ("racecheck", "shared-race", "error"),
    "barrier_in_branch": ("synccheck", "barrier", "error"),
    "first_nan": ("nancheck", "nan", "warning"),
}
WARNINGS = ("uninitialized", "leak", "advice")
OTHERS = ("fault_in_graph", "host_reads_device", "lock_never_released", "token_out_of_range")
NAMES = (*FAILING_CALLS, *FAULTS, *SILENT, *RACES, *INSIDE, *OTHERS)


def command(name):
    is_python = (ROOT / f"samples/{name}.py").exists()
    if is_python and not find_spec("torch"):
        raise unittest.SkipTest("PyTorch is not installed")
    return ["python3", f"samples/{name}.py"] if is_python else [f"build/samples/{name}"]


def mistake(name):
    return marked_place(ROOT.glob(f"samples/{name}.*"), " mistake")


class Samples(unittest.TestCase):
    def only_error(self, name, severity="error", **options):
        run, plain = checked(*command(name), **options), native(*command(name))
        shown = "".join(f"CUDACHECK_{option}={value} " for option, value in options.items())
        print(f"\n$ {shown}LD_PRELOAD=build/libcudacheck.so", *command(name), f"\n{run.stderr}", end="", flush=True)
        if options.get("CHECKS") != "guards":  # which make the kernel fault
            self.assertEqual((run.status, run.stdout), (plain.status, plain.stdout))
        before_traceback = plain.stderr.split("Traceback")[0]  # which depends on when the fault arrives
        self.assertLessEqual(set(before_traceback.splitlines()), set(run.stderr.splitlines()))
        self.assertEqual(len(run.findings(severity)), 1)
        return run.findings(severity)[0]

    def test_every_sample_is_listed(self):
        self.assertEqual({p.stem for p in ROOT.glob("samples/*.*")}, {*NAMES, *(f"{name}_fixed" for name in NAMES)})

    def test_failing_calls(self):
        for name, (call, codes, cause) in FAILING_CALLS.items():
            with self.subTest(name):
                finding = self.only_error(name)
                self.assertEqual((finding["kind"], finding["call"], finding["cause"]), ("api-error", call, cause))
                self.assertIn(finding["error"]["code"], codes)
                self.assertEqual(first_place(finding), mistake(name))

    def test_faults(self):
        for name, (kernel, code, cause) in FAULTS.items():
            with self.subTest(name):
                if "host_pointer" in name and native(BUILD / "gpu/cases", "has_pageable_access").status == 0:
                    self.skipTest("this GPU can reach pageable memory")
                for options in ({}, {"SYNC": "1"}):
                    finding = self.only_error(name, **options)
                    self.assertEqual((finding["kind"], finding["error"]["code"]), ("device-fault", code))
                    self.assertEqual((suspects(finding), finding["certain"]), ([(kernel, mistake(name))], True))
                    self.assertEqual(finding.get("cause"), cause)
                    self.assertEqual(finding.get("assertion"), "label < classes" if code == 710 else None)
                    self.assertIn(finding["gpu"]["uuid"], native("nvidia-smi", "-L").stdout)

    def test_bugs_that_cuda_does_not_report(self):
        for name, (check, kind, size) in SILENT.items():
            with self.subTest(name):
                self.assertEqual(checked(*command(name)).stderr, "")
                self.assertEqual(checked(*command(f"{name}_fixed"), CHECKS="standard,memcheck").stderr, "")
                finding = self.only_error(name, "warning" if kind in WARNINGS else "error", CHECKS=check)
                self.assertEqual((finding["kind"], finding.get("bytes")), (kind, size))
                self.assertEqual(first_place(finding.get("launches", [finding])[0]), mistake(name))

    def test_races(self):
        for name, cause in RACES.items():
            with self.subTest(name):
                self.assertEqual(checked(*command(f"{name}_fixed"), CHECKS="streamcheck").stderr, "")
                run = checked(*command(name), CHECKS="streamcheck")
                print(run.stderr, end="", flush=True)
                found = [(x["kind"], x["cause"], first_place(x)) for x in run.findings()]
                self.assertEqual(found, [("stream-race", cause, mistake(name))])

    def test_mistakes_inside_kernels(self):
        for name, (check, kind, severity) in INSIDE.items():
            source = (ROOT / f"samples/{name}.cu").read_text().splitlines()
            lines = {number for number, text in enumerate(source, 1) if text.endswith("// found here")}
            for checks in (check, "all"):
                with self.subTest(name, checks=checks):
                    self.assertEqual(checked(*command(f"{name}_fixed"), CHECKS=checks).stderr, "")
                    run = checked(*command(name), CHECKS=checks)
                    print(run.stderr, end="", flush=True)
                    findings = run.findings() + run.findings("warning")
                    self.assertEqual([(x["kind"], x["severity"]) for x in findings], [(kind, severity)])
                    [launch] = findings[0]["launches"]
                    self.assertEqual(first_place(launch), mistake(name))
                    others = [x for x in findings[0].get("related", []) if x["role"] == "conflicts"]
                    self.assertEqual({x["location"]["line"] for x in (launch, *others)}, lines)

    def test_fault_in_graph(self):
        guilty = ("twice(float const*, float*)", mistake("fault_in_graph"))
        self.assertIn(guilty, suspects(self.only_error("fault_in_graph")))
        self.assertEqual(suspects(self.only_error("fault_in_graph", SYNC="1")), [guilty])

    def test_host_access(self):
        finding = self.only_error("host_reads_device")
        self.assertEqual((finding["kind"], first_place(finding)), ("host-access", mistake("host_reads_device")))

    def test_hang(self):
        finding = self.only_error("lock_never_released", KERNEL_TIMEOUT="1")
        self.assertEqual((finding["kind"], suspects(finding)), ("hang", [("add(int)", mistake("lock_never_released"))]))

    def test_python(self):
        finding = self.only_error("token_out_of_range")
        self.assertEqual([place for _, place in suspects(finding)], [mistake("token_out_of_range")])
        self.assertIn("<", finding["assertion"])

    def test_twins_are_clean(self):
        for name in NAMES:
            for options in ({}, {"SYNC": "1"}, {"KERNEL_TIMEOUT": "1"}, {"CHECKS": "guards,uninit,advice"}):
                with self.subTest(name, **options):
                    run = checked(*command(f"{name}_fixed"), **options)
                    self.assertEqual((run.status, run.stderr, run.findings()), (0, "", []))
                    self.assertRegex(run.stdout, r"^(4|1|allocated)$")
                    self.assertEqual(run.summary["contexts"], 1)

    def test_wrapper_statuses(self):
        wrapper = BUILD / "cudacheck"
        self.assertEqual(native(wrapper, *command("wrong_direction")).status, 66)
        self.assertEqual(native(wrapper, *command("wrong_direction_fixed")).status, 0)
