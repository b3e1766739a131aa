"""Times and ratios as Markdown."""

import statistics


def duration_text(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}"


def cell(times: list[float], native: list[float]) -> str:
    median = statistics.median(times)
    ratio = median / statistics.median(native)
    value = duration_text(median) if times is native else f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"
    if len(times) == 1:
        return value
    low, _, high = statistics.quantiles(times, method="inclusive")
    return f"{value} ±{(high - low) / 2 / median:.0%}"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
