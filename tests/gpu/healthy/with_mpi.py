"""Ranks that share one GPU, and pass their arrays through the host. Only the first prints."""

import cupy
import cupyx
import numpy
from mpi4py import MPI

N = 10000
world = MPI.COMM_WORLD
following, previous = (world.rank + 1) % world.size, (world.rank - 1) % world.size

values = cupy.arange(N) * (world.rank + 1)
outgoing, incoming = cupyx.empty_pinned(N, values.dtype), cupyx.empty_pinned(N, values.dtype)
for _ in range(2 * world.size):
    values.get(out=outgoing)
    world.Sendrecv(outgoing, dest=following, recvbuf=incoming, source=previous)
    values.set(incoming)
    values += 1

total = numpy.empty(N, values.dtype)
world.Allreduce(values.get(), total)
numpy.testing.assert_array_equal(total, numpy.arange(N) * sum(range(world.size + 1)) + 2 * world.size**2)
if world.rank == 0:
    print(world.size, "ranks:", int(cupy.asarray(total).sum()))
