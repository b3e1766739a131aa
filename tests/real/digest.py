"""Prints results so that two runs can be compared bit for bit."""

import hashlib

import numpy


def show(name, *arrays):
    digest = hashlib.sha256(b"".join(numpy.ascontiguousarray(each).tobytes() for each in arrays))
    print(name, digest.hexdigest()[:16], flush=True)
