"""random_kernels.py FIRST_SEED LAST_SEED: prints a CUDA program with one kernel for each seed.

Each kernel moves pointers about in loops and branches. A model runs it, and gives each array just the size that it
needs, or one element less. Such a kernel is named wrong_SEED, and any other right_SEED. The program prints each name,
and the result of the right ones.
"""

import random
import sys

THREADS, N, M = 6, 7, 3
ARRAYS = ("a", "b", "boxed.data", "table[0]", "tile", "spare", "weights", "own")
ORDER = (3, 0, 5, 1, 4, 2, 7, 6)

START = """#include <cstdio>
struct box { int tag; const int *data; };
__device__ __noinline__ int fetch(const int *from, int index) { return from[index]; }
template <class T> T *on_gpu(const T *values, int count) {
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}
int numbers[4096], zeros[4096], order[] = {ORDER};
typedef void kernel(int *, const int *, const int *, box, const int **, const int *, int, int);
void run(kernel *entry, const char *name, int a, int b, int boxed, int listed) {
    const int *pointer = on_gpu(numbers + 3, listed);
    int *out = on_gpu(zeros, THREADS), sums[THREADS];
    const int ROOM = 1024;  // a read past all shared memory would fault, and end the run
    entry<<<1, THREADS, ROOM>>>(out, on_gpu(numbers, a), on_gpu(numbers + 1, b), {0, on_gpu(numbers + 2, boxed)},
                                on_gpu(&pointer, 1), on_gpu(order, 8), N, M);
    int code = cudaMemcpy(sums, out, sizeof sums, cudaMemcpyDeviceToHost);
    printf("%s %d", name, code);
    for (int sum : sums) printf(" %d", name[0] == 'r' ? sum : 0);
    puts("");
}
"""


class Kernel:
    """Each part is a pair of texts, in CUDA and in Python. The model's pointer is an array's name and an offset."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.arrays = self.random.sample(ARRAYS, 3)
        self.cuda, self.model = [], []

    def pick(self, *choices):
        return self.random.choice(choices)

    def add(self, depth, cuda, model):
        self.cuda.append("    " * (depth + 1) + cuda)
        self.model.append("    " * depth + model)

    def index(self, names):
        """It reads the same in both languages, and is never negative."""
        a, b, small = self.pick(*names), self.pick(*names), self.random.randrange(1, 6)
        return self.pick(
            a, f"{a} + {small}", f"{a} * {small} + {b}", f"{a} * m + {b}", f"({a} + {b}) % {small}", f"({a} & {small})",
            f"order[({a} + {small}) % 8]", f"({a} ^ {small}) + {b}", f"({a} >> 1) + {small}",
        )  # fmt: skip

    def condition(self, names):
        return f"{self.pick(*names)} {self.pick('<', '>=', '!=', '==')} {self.pick(*names, 2, 4)}"

    def pointer(self):
        name = self.pick("p", "q", *self.arrays)
        return name, name if name in "pq" else f"({name!r}, 0)"

    def loop(self, depth, names):
        i, limit, step = f"i{depth}", self.pick("n", "m", "t", "n + t", "5"), self.pick(1, 1, 2, 3)
        kind = self.pick("int", "int", "long")
        self.add(
            depth,
            *self.pick(
                (f"for ({kind} {i} = 0; {i} < {limit}; {i} += {step}) {{", f"for {i} in range(0, {limit}, {step}):"),
                (f"for ({kind} {i} = t; {i} <= {limit}; {i} += m) {{", f"for {i} in range(t, {limit} + 1, m):"),
                (f"for ({kind} {i} = {limit}; {i} >= 0; {i} -= {step}) {{", f"for {i} in range({limit}, -1, -{step}):"),
                (f"for (unsigned {i} = 0; {i} != {limit}; {i}++) {{", f"for {i} in range({limit}):"),
            ),
        )
        self.body(depth + 1, [*names, i, i])

    def statement(self, depth, names):
        (cuda, model), (other, other_model) = self.pointer(), self.pointer()
        index, test, moved = self.index(names), self.condition(names), self.pick("p", "q")
        kind = self.pick(
            "read", "read", "read", "call", "move", "step", "choose", "swap", *("loop", "loop", "if")[depth:]
        )
        if kind in ("read", "call"):
            value = f"{cuda}[{index}]" if kind == "read" else f"fetch({cuda}, {index})"
            self.add(depth, f"sum = sum * 3 + {value};", f"read({model}, {index})")
        elif kind == "move":
            self.add(depth, f"{moved} = {cuda} + ({index}) % 3;", f"{moved} = move({model}, ({index}) % 3)")
        elif kind == "step":
            self.add(depth, f"sum += *{moved}++;", f"read({moved}, 0); {moved} = move({moved}, 1)")
        elif kind == "choose":
            self.add(depth, f"{moved} = {test} ? {cuda} : {other};", f"{moved} = {model} if {test} else {other_model}")
        elif kind == "swap":
            self.add(depth, "{ const int *was = p; p = q; q = was; }", "p, q = q, p")
        elif kind == "loop" and depth < 2:
            self.loop(depth, names)
        else:
            self.add(depth, f"if ({test}) {{", f"if {test}:")
            self.body(depth + 1, names)

    def body(self, depth, names):
        for _ in range(self.random.randrange(1, 4) + 3 * (depth == 0)):
            self.statement(depth, names)
        self.cuda.append("    " * depth + "}" * (depth > 0))

    def needed_sizes(self):
        sizes = dict.fromkeys(ARRAYS, 1)

        def read(pointer, index):
            sizes[pointer[0]] = max(sizes[pointer[0]], pointer[1] + index + 1)

        for thread in range(THREADS):
            names = {"t": thread, "n": N, "m": M, "order": ORDER, "p": (self.arrays[0], 0), "q": (self.arrays[1], 0)}
            exec("\n".join(self.model), {**names, "read": read, "move": lambda p, by: (p[0], p[1] + by)})
        return sizes


def write(seed):
    """Prints the kernel, and returns its launch. The compiler can round up a local array, or drop a tiny one."""
    kernel = Kernel(seed)
    kernel.body(0, ["t", "t", "n", "m"])
    sizes = kernel.needed_sizes()
    short = kernel.pick(None, *(name for name in ARRAYS if sizes[name] > 6 and name != "own"))
    if short:
        sizes[short] -= 1
    name = f"{'wrong' if short else 'right'}_{seed}"
    print(f"""namespace of_{name} {{
__device__ int weights[{sizes["weights"]}];
extern "C" __global__ void {name}(int *out, const int *a, const int *b, box boxed, const int **table,
                                  const int *order, int n, int m) {{
    __shared__ int tile[{sizes["tile"]}], spare[{sizes["spare"]}];
    int own[{sizes["own"]}];""")
    for array in sorted({*ARRAYS[4:]} & {*kernel.arrays}):
        print(f'    _Pragma("unroll 1") for (int i = 0; i < {sizes[array]} + n - {N}; i++) {array}[i] = i * m;')
    print(f"""    __syncthreads();
    const int *p = {kernel.arrays[0]}, *q = {kernel.arrays[1]};
    int t = threadIdx.x;
    unsigned sum = 0;""")
    print(*kernel.cuda, "    out[t] = sum;\n}\n}", sep="\n")
    return f'run(of_{name}::{name}, "{name}", {", ".join(str(sizes[array]) for array in ARRAYS[:4])});'


print(f"const int THREADS = {THREADS}, N = {N}, M = {M};", START.replace("ORDER", str(ORDER)[1:-1]), sep="\n")
launches = [write(seed) for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1)]
print("int main() {", "for (int i = 0; i < 4096; i++) numbers[i] = i * i;", *launches, "}", sep="\n")
