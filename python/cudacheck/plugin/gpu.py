"""The wait for the GPU. shim/checks/fault/test_end.c is the other side."""

import ctypes
import itertools
from enum import IntEnum

import pytest


class State(IntEnum):
    IDLE = 0
    BUSY = 1
    STILL_BUSY = 2  # the time to wait is over
    LOST = 3  # to a sticky error, which only a new process is sure to be rid of


class Gpu:
    def __init__(self) -> None:
        try:
            self._wait = ctypes.CDLL(None).libcudacheck_wait_after_test
        except AttributeError:
            raise pytest.UsageError(
                "--cudacheck: this process lacks libcudacheck.so; it must run on the host that started pytest, "
                "and keep its LD_PRELOAD"
            ) from None

    def wait(self) -> State:
        states = (State(self._wait(calls)) for calls in itertools.count())
        return next(state for state in states if state != State.BUSY)
