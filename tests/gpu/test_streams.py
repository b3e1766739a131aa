"""CHECKS=streamcheck. The programs are in tests/races and streams.py."""

import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from support import BUILD, ROOT, checked, first_place, here

sys.path.append(str(ROOT / "tests/races"))
from races import check_all  # noqa: E402

HINTS = {
    "missing_wait": "wait_stream",
    "strided_operand": "wait_stream",
    "reduction": "wait_stream",
    "product": "wait_stream",
    "linear_layer": "wait_stream",
    "missing_record_stream": "record_stream",
    "large_result_read_early": "non_blocking",
    "batch_refilled_early": "synchronize",
    "triton_halves": "wait_stream",
    "graph_replayed_on_a_side_stream": "wait_stream",
    "cupy_copies": "wait_event",
}


class Native(unittest.TestCase):
    def assert_cases_pass(self, build, **options):
        count, problems = check_all(str(BUILD / "libcudacheck.so"), BUILD / f"gpu/races-{build}", 8, **options)
        self.assertFalse(problems, "\n".join(problems))
        self.assertGreater(count, 120)

    def test_optimized(self):
        self.assert_cases_pass("plain")

    def test_unoptimized_and_with_memcheck(self):
        self.assert_cases_pass("debug", CUDACHECK_CHECKS="streamcheck,memcheck")

    def test_random_programs(self):
        run = checked(BUILD / "gpu/random_streams", "1", "1000", CHECKS="streamcheck")
        found = {record["test"] for record in run.records if record.get("kind") == "stream-race"}
        self.assertEqual(found, set(run.stdout.split()))
        self.assertGreater(len(found), 100)


@unittest.skipUnless(all(map(find_spec, ("torch", "triton", "cupy"))), "it needs PyTorch, Triton and CuPy")
class Frameworks(unittest.TestCase):
    def test_each_race_and_its_twin(self):
        cases = [*((name, wrong) for name in HINTS for wrong in "01"), ("prefetcher", "0"), ("branches", "0")]
        program = (sys.executable, ROOT / "tests/gpu/streams.py")
        with ThreadPoolExecutor(8) as pool:
            runs = pool.map(lambda case: checked(*program, *case, CHECKS="streamcheck", timeout=120), cases)
        for (name, wrong), run in zip(cases, runs, strict=True):
            with self.subTest(name, wrong=wrong):
                self.assertEqual((run.status, len(run.findings())), (0, int(wrong)), run.stderr)
                for finding in run.findings():
                    [other] = (related for related in finding["related"] if related["role"] == "conflicts")
                    places = first_place(other), first_place(finding)
                    self.assertEqual(places, (here(f"{name} earlier"), here(name)), run.stderr)
                    self.assertIn(HINTS[name], finding["hint"])
