"""Why calls fail and kernels fault, against the real driver."""

import re
from fnmatch import fnmatchcase

from support import BUILD, CASES, OPTIMIZED, ROOT, Case, checked, first_place, here, native

SOURCES = sorted(ROOT.glob("tests/gpu/cases_causes*.cu"))
GROUPS = ("copies", "copies_in_structs", "frees", "shares", "allocations", "launches", "states")
NEWER_GROUPS = [name for source in SOURCES for name in re.findall(r"CASE\((causes_\w+)", source.read_text())]
STALE_HANDLES = 18


def has_cuda_13():
    return "with batches" in native(CASES, "copies_in_structs").stdout


def comments(with_cuda_13):
    found = {}
    for source in SOURCES:
        text = source.read_text()
        if not with_cuda_13:
            text = re.sub(r"(?s)#if.*#endif", lambda part: "\n" * part[0].count("\n"), text)
        for number, line in enumerate(text.splitlines(), 1):
            if said := re.match(r" *// says (likely )?(\S+): (.*)", line):
                found[source.name, number + 1] = said.groups()
    return found


def shown(program, *args):
    run = checked(program, *args)
    print(f"\n$ {program.name}", *args, f"\n{run.stderr}", end="", flush=True)
    return run


class Causes(Case):
    def test_each_failure_gets_what_its_comment_says(self):
        with_cuda_13 = has_cuda_13()
        findings, expected = [], comments(with_cuda_13)
        for group in (*GROUPS, *(NEWER_GROUPS if with_cuda_13 else ())):
            run = shown(CASES, group)
            self.assertEqual(run.stdout, native(CASES, group).stdout)
            findings += run.findings()
        for finding in findings:
            with self.subTest(first_place(finding)):
                likely, cause, words = expected[first_place(finding)]
                said = f"{finding['message']} {finding.get('hint')}"
                self.assertEqual(finding.get("cause", "none"), cause, said)
                self.assertEqual("likelihood" in finding, bool(likely), said)
                self.assertTrue(fnmatchcase(said, f"*{words}*"), said)
        self.assertEqual(sorted(map(first_place, findings)), list(expected))

    def test_a_stale_handle_is_explained_unless_cuda_follows_it(self):
        if not has_cuda_13():
            self.skipTest("the cases take CUDA 13")
        causes = [
            finding.get("cause")
            for variant in range(STALE_HANDLES)
            for finding in shown(CASES, "stale_handle", str(variant)).findings()[:1]
        ]
        self.assertIn("destroyed-handle", causes)
        self.assertLessEqual(set(causes), {"destroyed-handle", "bad-handle"})

    def test_no_kernel_image(self):
        capability = native("nvidia-smi", "-i", "0", "--query-gpu=compute_cap", "--format=csv,noheader").stdout.strip()
        if capability == "7.5":
            self.skipTest("the program is built for this GPU")
        [finding] = shown(BUILD / "gpu/other_gpu").findings()
        self.assertEqual(finding["cause"], "no-kernel-image")
        self.assertIn(f"code=sm_{capability.replace('.', '')} ", finding["hint"])

    def test_arguments_of_a_faulted_launch(self):
        for case, cause, likelihood in (
            ("null_argument", "null-pointer", "possible"),
            ("freed_argument", "not-allocated", "likely"),
            ("host_pointer_in_struct", "host-pointer", "possible"),
            ("no_dynamic_shared", "shared-memory", "likely"),
            ("pinned_argument", None, None),
            ("freed_after_the_launch", None, None),
        ):
            with self.subTest(case):
                if cause == "host-pointer" and native(CASES, "has_pageable_access").status == 0:
                    self.skipTest("this GPU can reach pageable memory")
                [finding] = shown(CASES, case).findings()
                self.assertEqual((finding.get("cause"), finding.get("likelihood")), (cause, likelihood))

    def test_host_access(self):
        for program in (CASES, OPTIMIZED):
            for case in ("host_writes", "host_writes 1", "host_frees", "copy_to_freed"):
                with self.subTest(case, program=program.name):
                    run = shown(program, *case.split())
                    self.assertEqual(run.status, native(program, *case.split()).status)
                    self.assertEqual([finding["kind"] for finding in run.findings()], ["host-access"])
                    if program == CASES:
                        self.assertEqual(first_place(run.findings()[0]), here(case.split()[0]))

    def test_stale_error(self):
        run = shown(BUILD / "gpu/uses_library", "leaves_an_error")
        self.assertEqual([finding["kind"] for finding in run.findings("warning")], ["stale-error"])
        self.assertEqual(checked(BUILD / "gpu/uses_library", "library_clears_its_error").findings("warning"), [])
