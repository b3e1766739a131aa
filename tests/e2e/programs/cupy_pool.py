"""`cupy_pool.py MODULE COUNT` sets COUNT bytes of an array of 1000, from a pool that is shaped like CuPy's."""

import ctypes
import sys
from types import SimpleNamespace

SEGMENT_BYTES = 1 << 20

sys.modules["cupy"] = sys.modules["cupy.cuda"] = SimpleNamespace()
sys.modules["cupy.cuda.stream"] = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=0))
sys.modules["cupy.cuda.device"] = SimpleNamespace(get_device_id=lambda: 0)
cuda, module = ctypes.CDLL("libcudart.so.13"), ctypes.PyDLL(sys.argv[1])
segment, used = ctypes.c_void_p(), [0]
cuda.cudaMalloc(ctypes.byref(segment), ctypes.c_size_t(SEGMENT_BYTES))


class PooledMemory:
    def __init__(self, size):
        self.ptr, self.size, self.device_id = segment.value + used[0], -(-size // 512) * 512, 0
        self.taken = self.size
        used[0] += self.taken

    def __del__(self):
        used[0] -= self.taken


take = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_size_t)(lambda size: SimpleNamespace(mem=PooledMemory(size)))
count = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_int)(
    lambda is_used: used[0] if is_used else SEGMENT_BYTES - used[0]
)
for name, function in (("take", take), ("count", count)):
    ctypes.c_void_p.in_dll(module, name).value = ctypes.cast(function, ctypes.c_void_p).value
module.allocate.restype = ctypes.py_object

array = module.allocate(1000)  # here: cupy_pool
print(array.mem.size, module.bytes(1), module.bytes(0))
cuda.cudaMemset(ctypes.c_void_p(array.mem.ptr), 0, ctypes.c_size_t(int(sys.argv[2])))
del array
print(module.bytes(1))
