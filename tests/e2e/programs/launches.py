"""Launches on the fake driver from Python: `launches.py NAME`. "# here: NAME" marks the line to blame."""

import ctypes
import os
import sys
import threading

import torch  # the tests' stand-in


def forward():
    torch.embedding(torch.SCATTER)  # here: forward


def in_a_framework():
    for _ in range(3):
        torch.embedding(torch.HARMLESS)
    torch.call(forward)
    torch.embedding(torch.HARMLESS)
    torch.synchronize()


def two_lines():
    torch.cuda.cuMemFree_v2(ctypes.c_void_p(1))  # here: two_lines
    torch.cuda.cuMemFree_v2(ctypes.c_void_p(1))


def explained():
    torch.cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 40))


def über_generator():
    yield [torch.embedding(torch.HARMLESS) for _ in range(2)]
    yield torch.embedding(torch.SCATTER)  # here: in_a_thread


def in_a_thread():
    thread = threading.Thread(target=lambda: (torch.use_gpu(), list(über_generator())))
    thread.start()
    thread.join()


# Each piece of code is freed before the next is made, often at the same address.
def in_code_that_is_gone():
    for line in range(1, 40):
        kernel = "SCATTER" if line == 30 else "HARMLESS"
        exec(compile("\n" * (line - 1) + f"torch.embedding(torch.{kernel})", "made_up.py", "exec"))
    torch.synchronize()


class Layer:
    def __init__(self, kernel):
        torch.embedding(kernel)


# A call that has run often takes a faster way.
def in_a_constructor():
    for kernel in [torch.HARMLESS] * 100 + [torch.SCATTER]:
        Layer(kernel)  # here: in_a_constructor
    torch.synchronize()


def as_pytest():
    for case in range(3):
        os.environ["PYTEST_CURRENT_TEST"] = f"t.py::Suite::test_it[{case}] (call)"
        torch.embedding(torch.SCATTER) if case == 1 else torch.synchronize()
        del os.environ["PYTEST_CURRENT_TEST"]


def defined_in(file, name):
    scope = {}
    exec(compile(f"def {name}(call, *more):\n    call(*more)", file, "exec"), scope)
    return scope[name]


def in_compiled_code():
    call = defined_in(f"/cache/ab/c{'a' * 51}.py", "call")
    call(defined_in("<string>", "launcher"), torch.embedding, torch.SCATTER)


def under_pytest():
    files = ("execnet/gateway_base.py", "xdist/remote.py", "_pytest/python.py")
    start, *steps = defined_in("<string>", "serve"), *(defined_in(f"/v/site-packages/{x}", "step") for x in files)
    start(*steps, forward)


def without_frames():
    ctypes.CDLL(sys.argv[2]).scenario_run(b"never_waited_in_a_thread")


torch.use_gpu()
globals()[sys.argv[1]]()
