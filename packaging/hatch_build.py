"""Puts the library and the wrapper into the wheel. It builds them, unless WHEEL_BINARIES names a folder that has them.

WHEEL_PLATFORM is the tag that such binaries have earned, and WHEEL_NOTICES the licenses of what they link in.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BINARIES = ("cudacheck", "libcudacheck.so")


def compile_binaries(root: Path) -> Path:
    if sys.platform != "linux":
        sys.exit("cudacheck: it runs on Linux alone")
    check = subprocess.run([root / "scripts/deps.sh", "check", "build"], stderr=subprocess.PIPE, text=True, check=False)
    if check.returncode:
        sys.exit(check.stderr.strip().replace("deps:", "cudacheck:"))
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    if subprocess.run(["make", "-s", jobs, "BUILD=build/wheel"], cwd=root, check=False).returncode:
        sys.exit("cudacheck: the build failed, as the lines above say")
    return root / "build/wheel"


class BinariesHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        folder = root / os.environ["WHEEL_BINARIES"] if "WHEEL_BINARIES" in os.environ else compile_binaries(root)
        platform = os.environ.get("WHEEL_PLATFORM", sysconfig.get_platform().replace("-", "_"))
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        for name in BINARIES:
            if version == "editable":  # the package is imported from the checkout
                (root / "python/cudacheck/bin").mkdir(exist_ok=True)
                shutil.copy(folder / name, root / "python/cudacheck/bin")
            else:
                build_data["force_include"][str(folder / name)] = f"cudacheck/bin/{name}"
        if "WHEEL_NOTICES" in os.environ:
            build_data["extra_metadata"][str(root / os.environ["WHEEL_NOTICES"])] = "NOTICES"
