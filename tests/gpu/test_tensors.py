"""The memory checks inside the real frameworks' pools. The programs are in tensors.py."""

import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from itertools import product

from support import ROOT, Case, checked, first_place, here, native

PROGRAM = ("env", "XLA_PYTHON_CLIENT_PREALLOCATE=false", sys.executable, ROOT / "tests/gpu/tensors.py")
EXPANDABLE = ("env", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", *PROGRAM)
STANDARD, MEMCHECK = {"CHECKS": "standard"}, {"CHECKS": "memcheck"}


@cache
def unchecked(*command):
    return native(*command, timeout=120)


def place(finding, role):
    return first_place(next(related for related in finding["related"] if related["role"] == role))


@unittest.skipUnless(all(map(find_spec, ("torch", "cupy", "jax"))), "PyTorch, CuPy and JAX are not all installed")
class Tensors(Case):
    def each(self, test, *choices):
        """None of these programs faults, so they can share the GPU."""
        with ThreadPoolExecutor(8) as pool:
            for arguments, future in [(x, pool.submit(test, *x)) for x in product(*choices)]:
                with self.subTest(arguments):
                    future.result()

    def assert_edges(self, program, case, options):
        run = checked(*program, "at_edges", case, **options)
        found = [(x["side"], x["bytes"], place(x, "allocated")) for x in run.findings()]
        self.assertEqual(found, [("after", 4, here(case)), ("before", 400, here(case))], run.stderr)
        self.assertEqual((run.status, run.findings("warning")), (0, []), run.stderr)
        self.assertNotIn("inside the memory pool", str(run.summary["coverage"]))

    def assert_unchanged(self, program, case, options):
        expected, run = unchecked(*program, case), checked(*program, case, timeout=120, **options)
        self.assertEqual(expected.status, 0, expected.stderr)
        self.assertEqual((run.status, run.stdout), (0, expected.stdout), run.stderr)
        self.assertEqual(run.findings() + run.findings("warning"), [], run.stderr)
        self.assertTrue(any(record.get("launch_count") for record in run.records))

    def test_edges(self):
        cases = ("in_torch", "in_large_temporary", "in_graph", "in_cupy", "in_jax")
        self.each(self.assert_edges, [PROGRAM], cases, (STANDARD, MEMCHECK))

    def test_edges_in_expandable_segments(self):
        self.each(self.assert_edges, [EXPANDABLE], ("in_torch", "in_large_temporary", "in_graph"), (STANDARD, MEMCHECK))

    def test_edges_without_pools(self):
        self.each(self.assert_edges, [PROGRAM], ("in_torch", "in_cupy", "in_graph"), [{**STANDARD, "NO_POOLS": "1"}])

    def test_both_ends_of_a_use_after_free(self):
        def test(options):
            run = checked(*PROGRAM, "after_free", **options)
            found = [(x["kind"], x["certain"], place(x, "allocated"), place(x, "freed")) for x in run.findings()]
            self.assertEqual(found, [("use-after-free", True, here("after_free"), here("frees"))], run.stderr)

        self.each(test, (STANDARD, MEMCHECK))

    def test_unwritten(self):
        run = checked(*PROGRAM, "unwritten", **STANDARD)
        self.assertEqual([(x["bytes"], place(x, "allocated")) for x in run.findings()], [(4000, here("unwritten"))])

    def test_healthy_programs(self):
        cases = ("trains_in_graphs", "jax_trains", "shares", "statistics", "cupy_statistics", "prefetches", "captures")
        self.each(self.assert_unchanged, [PROGRAM], (*cases, "cupy_captures"), [{"CHECKS": "standard,memcheck"}])

    def test_healthy_programs_in_expandable_segments(self):
        self.each(self.assert_unchanged, [EXPANDABLE], ("statistics", "captures", "prefetches"), [STANDARD])

    def test_captures_without_pools(self):
        cases = ("trains_in_graphs", "captures", "cupy_captures")
        self.each(self.assert_unchanged, [PROGRAM], cases, [{**STANDARD, "NO_POOLS": "1"}])


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class Asserts(Case):
    def test_each_names_its_kernel_in_a_graph_and_says_what_it_means(self):
        meanings = {
            "index": "an index is out of range",
            "gather": "an index is out of range",
            "compiled": "an index is out of range",
            "label": "a class label",
            "probability": "not from 0 to 1",
            "sample": "the probabilities to sample from",
        }
        for which, meaning in meanings.items():
            with self.subTest(which):
                run = checked(*PROGRAM, "asserts", which, timeout=120)
                self.assertEqual([x["certain"] for x in run.findings()], [True], run.stderr[-3000:])
                self.assertIn(meaning, run.findings()[0]["message"])
                self.assertEqual(first_place(run.findings()[0]["launches"][0])[0], "tensors.py")
