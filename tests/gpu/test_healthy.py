"""Correct programs run as they do unchecked, and get no findings. The programs are in healthy/."""

import shutil
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from support import BUILD, ROOT, checked, native

PROGRAMS = ROOT / "tests/gpu/healthy"
MODES = {
    "default": {},
    "sync": {"SYNC": "1"},
    **{checks: {"CHECKS": checks} for checks in ("standard", "memcheck", "streamcheck")},
}
TIMEOUT = 240
LOCAL_NCCL = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1", "NCCL_RAS_ENABLE": "0"}
LOCAL_MPI = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_btl_vader_single_copy_mechanism": "none"}


def needs(*modules):
    missing = [module for module in modules if not find_spec(module)]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


def run_with(runner, command, variables, **options):
    """Each run has its own TMPDIR, since mpiruns that start together race to make one folder there."""
    with tempfile.TemporaryDirectory() as folder:
        settings = [f"{name}={value}" for name, value in {**variables, "TMPDIR": folder}.items()]
        return runner("env", *settings, *command, timeout=TIMEOUT, **options)


class Healthy(unittest.TestCase):
    def unwanted_warnings(self, run):
        return run.findings("warning")

    def assert_healthy(self, *command, processes=1, **variables):
        plain = run_with(native, command, variables)
        self.assertEqual(plain.status, 0, f"without cudacheck:\n{plain.stderr}")
        self.assertTrue(plain.stdout, plain.stderr)
        with ThreadPoolExecutor(len(MODES)) as pool:
            runs = {mode: pool.submit(run_with, checked, command, variables, **MODES[mode]) for mode in MODES}
        for mode, future in runs.items():
            with self.subTest(mode):
                run = future.result()
                unwanted = [x["message"] for x in run.findings() + self.unwanted_warnings(run)]
                self.assertEqual((run.status, run.stdout, unwanted), (0, plain.stdout, []), run.stderr)
                launchers = {x["pid"] for x in run.records if x["type"] == "summary" and x["launch_count"] > 0}
                self.assertGreaterEqual(len(launchers), processes, run.stderr)


class Libraries(Healthy):
    def assert_library(self, name, **variables):
        program = BUILD / "gpu/healthy" / name
        if not program.exists():
            self.skipTest(f"{program.relative_to(ROOT)} was not built; it takes that library's header")
        self.assert_healthy(program, **variables)

    def test_thrust_and_cub(self):
        self.assert_library("thrust")

    def test_algorithms(self):
        self.assert_library("algorithms")

    def test_cublas(self):
        self.assert_library("cublas")

    def test_cufft(self):
        self.assert_library("cufft")

    def test_cusolver(self):
        self.assert_library("cusolver")

    def test_cusparse(self):
        self.assert_library("cusparse")

    def test_nvrtc(self):
        self.assert_library("nvrtc")

    def test_nccl(self):
        self.assert_library("nccl", **LOCAL_NCCL)


class Frameworks(Healthy):
    def unwanted_warnings(self, run):
        return [x for x in run.findings("warning") if x["kind"] == "stale-error"]

    def assert_torch(self, *case, **settings):
        self.assert_healthy(sys.executable, PROGRAMS / "with_torch.py", *case, **settings)

    def assert_compiled(self, mode):
        with tempfile.TemporaryDirectory() as cache:
            self.assert_torch("compiled", mode, TORCHINDUCTOR_CACHE_DIR=cache, TORCHINDUCTOR_COMPILE_THREADS="1")

    @needs("torch")
    def test_mixed_precision(self):
        self.assert_torch("mixed_precision")

    @needs("torch", "triton")
    def test_compile(self):
        self.assert_compiled("default")

    @needs("torch", "triton")
    def test_compile_to_graphs(self):
        self.assert_compiled("reduce-overhead")

    @needs("torch")
    def test_graphs(self):
        self.assert_torch("graphs")

    @needs("torch")
    def test_expandable_segments(self):
        self.assert_torch("expandable_segments", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")

    @needs("torch")
    def test_data_loader(self):
        self.assert_torch("data_loader")

    @needs("torch")
    def test_shared_tensors(self):
        self.assert_torch("shared_tensors", processes=2)

    @needs("torch")
    def test_profiler(self):
        self.assert_torch("profiler")

    @needs("torch")
    def test_distributed(self):
        self.assert_torch("one_rank", **LOCAL_NCCL)

    @needs("torch", "triton")
    def test_triton_autotuner(self):
        self.assert_healthy(sys.executable, PROGRAMS / "with_triton.py", TRITON_CACHE_AUTOTUNING="0")

    @needs("cupy")
    def test_cupy(self):
        self.assert_healthy(sys.executable, PROGRAMS / "with_cupy.py")

    @needs("jax")
    def test_jax(self):
        self.assert_healthy(sys.executable, PROGRAMS / "with_jax.py", XLA_PYTHON_CLIENT_PREALLOCATE="false")

    @needs("cupy", "mpi4py")
    @unittest.skipUnless(shutil.which("mpirun"), "mpirun is not installed")
    def test_mpi(self):
        mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2")
        ranks = (sys.executable, "-m", "mpi4py", PROGRAMS / "with_mpi.py")
        self.assert_healthy(*mpirun, *ranks, processes=2, **LOCAL_MPI)
