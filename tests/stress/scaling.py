"""scaling.py LIBRARY PROGRAM [NAME=SIZE...]: measures scenarios at a size and at ten times that, beside native runs."""

import sys

from scenarios import check_healthy, start

USUAL_SIZES = {
    "threads": 6,
    "modules_kept": 1000,
    "modules_unloaded": 1000,
    "allocations": 2000,
    "allocations_with_waits": 2000,
    "allocations_with_loaded_pointers": 500,
    "pieces": 2000,
    "streams": 100,
    "events": 5000,
    "graph_nodes": 1000,
    "graph_nodes_that_are_set": 500,
    "launches": 20000,
    "buffer": 256 << 10,
}


def row(library, program, name, size):
    native, checked = start(program, name, 0, size), start(program, name, 0, size, library)
    check_healthy(native, checked)
    seconds = native.figures["seconds"], checked.figures["seconds"]
    more = [checked.figures[memory] - native.figures[memory] for memory in ("host_mib", "gpu_mib")]
    left_out = "; ".join(gap["what"] for gap in checked.gaps)
    return (
        f"| `{name}` | {size:,} | {seconds[0]:.3f} | {seconds[1]:.3f} | {more[0]:.0f} | {more[1]:.0f} "
        f"| {checked.launches('checked'):,} | {checked.launches('unchecked'):,} | {left_out} |"
    )


def main(library, program, *chosen):
    sizes = dict(each.split("=") for each in chosen) or USUAL_SIZES
    start(program, "threads", 0, 16, library)  # fills the driver's cache
    print("| Scenario | Size | Native s | Checked s | More host MiB | More GPU MiB | Checked | Unchecked | Gaps |")
    print("|---" * 9 + "|")
    for name, size in sizes.items():
        for factor in (1, 10):
            print(row(library, program, name, int(size) * factor), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
