"""scaling.py LIBRARY PROGRAM [NAME=SIZE...]: measures scenarios at a size and at ten times that, beside native runs."""

import sys

from scenarios import check_healthy, start

USUAL_SIZES = {
    "threads": 6,
    "modules_kept": 100,
    "modules_unloaded": 100,
    "allocations": 1000,
    "allocations_with_waits": 500,
    "allocations_with_loaded_pointers": 300,
    "pieces": 2000,
    "streams": 100,
    "events": 2000,
    "graph_nodes": 500,
    "graph_nodes_that_are_set": 200,
    "launches": 10000,
    "buffer": 256 << 10,
}


def rows(library, program, name, size):
    """A small first run in each process loads the kernels."""
    sizes = 2, size, 10 * size
    native, checked = (start(program, name, 0, " ".join(map(str, sizes)), each) for each in (None, library))
    check_healthy(native, checked)
    for i in (1, 2):
        seconds = [f"{run.figures['seconds'][i]:.3f}" for run in (native, checked)]
        more = [f"{checked.figures[each][i] - native.figures[each][i]:.0f}" for each in ("host_mib", "gpu_mib")]
        yield " | ".join(["", f"`{name}`", f"{sizes[i]:,}", *seconds, *more, ""]).strip()
    if checked.gaps or checked.launches("unchecked"):
        print(f"{name}: {checked.summaries[-1]['coverage']}", file=sys.stderr)


def main(library, program, *chosen):
    print("| Scenario | Size | Native, s | Checked, s | More host memory, MiB | More GPU memory, MiB |")
    print("|---" * 6 + "|")
    for name, size in (dict(each.split("=") for each in chosen) or USUAL_SIZES).items():
        print(*rows(library, program, name, int(size)), sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
