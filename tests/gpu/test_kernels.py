"""initcheck, racecheck, synccheck and nancheck. The programs are in tests/inside and healthy/."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from support import BUILD, ROOT, Case, checked, native
from test_healthy import LOCAL_NCCL, PROGRAMS, needs, run_with

sys.path.append(str(ROOT / "tests/inside"))
from cases import check_all  # noqa: E402

MODES = ("initcheck", "racecheck", "synccheck", "nancheck", "all")
KINDS = ("uninitialized", "shared-race", "barrier", "nan")


class Inside(Case):
    def assert_cases_pass(self, *sources):
        for build in ("plain", "debug", "cubin"):
            with self.subTest(build):
                count, problems = check_all(str(BUILD / "libcudacheck.so"), BUILD / f"gpu/checks-{build}", sources, 8)
                self.assertFalse(problems, "\n".join(["", *problems]))
                self.assertGreater(count, 15)

    def test_initcheck(self):
        self.assert_cases_pass("unwritten.cu", "unwritten_paths.cu", "transfers.cu")

    def test_racecheck(self):
        self.assert_cases_pass("hazards.cu", "orderings.cu", "repeats.cu", "libraries.cu")

    def test_synccheck(self):
        self.assert_cases_pass("barriers.cu")

    def test_nancheck(self):
        self.assert_cases_pass("nans.cu")

    def test_cooperation(self):
        self.assert_cases_pass("cooperation.cu")


class NoFalseAlarms(Case):
    def assert_silent(self, *command, modes=MODES, least_checked=1, most_unchecked=None, **variables):
        plain = run_with(native, command, variables)
        self.assertEqual((plain.status, bool(plain.stdout)), (0, True), f"without cudacheck:\n{plain.stderr}")
        with ThreadPoolExecutor(len(modes)) as pool:
            runs = {mode: pool.submit(run_with, checked, command, variables, CHECKS=mode) for mode in modes}
        for mode, future in runs.items():
            with self.subTest(str(command[-1]), checks=mode):
                run = future.result()
                unwanted = run.findings() + [x for x in run.findings("warning") if x["kind"] in KINDS]
                self.assertFalse([x["message"] for x in unwanted], run.stderr)
                self.assertEqual((run.status, run.stdout), (0, plain.stdout), run.stderr)
                counts = [x["coverage"].get("kernels", {}) for x in run.records if x["type"] == "summary"]
                self.assertGreaterEqual(sum(x.get("checked", 0) for x in counts), least_checked, counts)
                if most_unchecked is not None:
                    self.assertLessEqual(sum(x.get("unchecked", 0) for x in counts), most_unchecked, counts)

    def assert_programs(self, *names, **settings):
        for name in names:
            with self.subTest(name):
                if not (program := BUILD / "gpu/healthy" / name).exists():
                    self.skipTest(f"{program.relative_to(ROOT)} was not built; it takes that library's header")
                self.assert_silent(program, **settings)

    def assert_script(self, name, *arguments, modes=("all",), least_checked=0, **variables):
        command = (sys.executable, PROGRAMS / name, *arguments)
        self.assert_silent(*command, modes=modes, least_checked=least_checked, **variables)

    def test_cub_on_arrays(self):
        self.assert_programs("cub_scans", "cub_selections", "cub_sorts", least_checked=40, most_unchecked=0)

    def test_cub_in_blocks_and_warps(self):
        self.assert_programs("cub_blocks", "cub_warps", least_checked=11, most_unchecked=0)

    def test_thrust(self):
        self.assert_programs("thrust", "algorithms", "thrust_sets", least_checked=10)

    def test_groups_barriers_and_pipelines(self):
        self.assert_programs("groups", least_checked=12)

    def test_libraries_without_ptx(self):
        names = ("cublas", "cufft", "cusolver", "cusparse", "nvrtc", "nccl")
        self.assert_programs(*names, modes=("initcheck", "all"), least_checked=0, **LOCAL_NCCL)

    @needs("torch", "triton")
    def test_triton(self):
        self.assert_script("triton_kernels.py", modes=MODES, least_checked=24)
        self.assert_script("with_triton.py", least_checked=2, TRITON_CACHE_AUTOTUNING="0")

    @needs("torch", "triton")
    def test_compiled_pytorch(self):
        for mode in ("default", "reduce-overhead"):
            with tempfile.TemporaryDirectory() as cache:
                variables = {"TORCHINDUCTOR_CACHE_DIR": cache, "TORCHINDUCTOR_COMPILE_THREADS": "1"}
                self.assert_script("with_torch.py", "compiled", mode, least_checked=1, **variables)

    @needs("torch")
    def test_pytorch(self):
        for case in ("mixed_precision", "graphs", "data_loader", "shared_tensors"):
            self.assert_script("with_torch.py", case)
        self.assert_script("with_torch.py", "expandable_segments", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")

    @needs("cupy")
    def test_cupy(self):
        with tempfile.TemporaryDirectory() as cache:
            self.assert_script("with_cupy.py", least_checked=1, CUPY_COMPILE_WITH_PTX="1", CUPY_CACHE_DIR=cache)

    @needs("jax")
    def test_jax(self):
        self.assert_script("with_jax.py", XLA_PYTHON_CLIENT_PREALLOCATE="false")
