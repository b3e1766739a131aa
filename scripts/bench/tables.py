"""Times and ratios as Markdown."""

import statistics


def duration_text(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}"


def cell(times: list[float], native: list[float]) -> str:
    """Each sample counts against the native one of its own round, so that the machine's drift drops out."""
    bases = native if len(native) == len(times) else [statistics.median(native)] * len(times)
    values = times if times is native else [time / base for time, base in zip(times, bases, strict=True)]
    median = statistics.median(values)
    value = duration_text(median) if times is native else f"{median:.2f}" if median < 10 else f"{median:.0f}"
    if len(values) == 1:
        return value
    low, _, high = statistics.quantiles(values, method="inclusive")
    return f"{value} ±{(high - low) / 2 / median:.0%}"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
