"""Each sample is caught at its marked line, and its twin is clean."""

import unittest

from support import BUILD, ROOT, checked, first_place, marked_place, native

FAILING_CALLS = {
    "wrong_direction": ("cudaMemcpy", {1}),
    "host_pointer_in_copy": ("cudaMemcpy", {1}),
    "malloc_without_address": ("cudaMalloc", {1}),
    "block_too_large": ("cudaLaunchKernel", {1, 9}),
}
FAULTS = {
    "wild_write": ("scatter(float*, unsigned long)", 700),
    "device_assert": ("count_label(int*, int)", 710),
    "host_pointer_to_kernel": ("square(float*)", 700),
}


def program(name):
    return f"build/samples/{name}"


def mistake(name):
    return marked_place(ROOT / "samples" / f"{name}.cu", "// mistake")


class Samples(unittest.TestCase):
    def only_error(self, name, **options):
        run, plain = checked(program(name), **options), native(program(name))
        shown = "".join(f"CUDACHECK_{option}={value} " for option, value in options.items())
        print(f"\n$ {shown}LD_PRELOAD=build/libcudacheck.so {program(name)}\n{run.stderr}", end="", flush=True)
        self.assertEqual((run.status, run.stdout), (plain.status, plain.stdout))
        self.assertIn(plain.stderr, run.stderr)
        self.assertEqual(len(run.findings()), 1)
        return run.findings()[0]

    def test_every_sample_is_listed(self):
        names = {*FAILING_CALLS, *FAULTS}
        self.assertEqual({p.stem for p in ROOT.glob("samples/*.cu")}, names | {f"{name}_fixed" for name in names})

    def test_failing_calls(self):
        for name, (call, codes) in FAILING_CALLS.items():
            with self.subTest(name):
                finding = self.only_error(name)
                self.assertEqual((finding["kind"], finding["call"]), ("api-error", call))
                self.assertIn(finding["error"]["code"], codes)
                self.assertEqual(first_place(finding), mistake(name))

    def test_faults(self):
        for name, (kernel, code) in FAULTS.items():
            with self.subTest(name):
                if "host_pointer" in name and native(BUILD / "gpu/cases", "has_pageable_access").status == 0:
                    self.skipTest("this GPU can reach pageable memory")
                noticed = self.only_error(name)
                self.assertEqual((noticed["kind"], noticed["error"]["code"]), ("device-fault", code))
                self.assertFalse(noticed.get("certain"))
                self.assertIn(noticed["gpu"]["uuid"], native("nvidia-smi", "-L").stdout)

                blamed = self.only_error(name, SYNC="1")
                self.assertEqual((blamed["error"]["code"], blamed["certain"]), (code, True))
                [launch] = blamed["launches"]
                self.assertEqual((launch["kernel"], first_place(launch)), (kernel, mistake(name)))

    def test_twins_are_clean(self):
        for name in (*FAILING_CALLS, *FAULTS):
            for sync in "01":
                with self.subTest(name, sync=sync):
                    run = checked(program(f"{name}_fixed"), SYNC=sync)
                    self.assertEqual((run.status, run.stderr, run.findings()), (0, "", []))
                    self.assertRegex(run.stdout, r"^(4|1|allocated)$")
                    self.assertEqual(run.summary["contexts"], 1)

    def test_wrapper_statuses(self):
        wrapper = BUILD / "cudacheck"
        self.assertEqual(native(wrapper, program("wrong_direction")).status, 66)
        self.assertEqual(native(wrapper, program("wrong_direction_fixed")).status, 0)
