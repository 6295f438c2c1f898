#!/usr/bin/env python3
"""Turns nufft_bench's CSV into Markdown tables, and optionally a chart of the execute ratios."""

import argparse
import csv
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str]
LARGEST_CASES = 5


@dataclass(frozen=True)
class Column:
    heading: str
    key: str
    form: str = ""  # for a number; text has none

    def cell(self, row: Row) -> str:
        value = row[self.key]
        return self.form.format(float(value)) if value and self.form else value or "-"


CASE = Column("Case", "case")
RATIOS = [Column(name, f"{name}_ratio", "{:.2f}x") for name in ("execute", "fresh", "oneshot")]
SPEED = [
    CASE,
    Column("Ours, ms", "execute_ms", "{:.3f}"),
    Column("cuFINUFFT, ms", "peer_execute_ms", "{:.3f}"),
    *RATIOS,
    Column("Our error", "error", "{:.1e}"),
    Column("Its error", "peer_error", "{:.1e}"),
    Column("Over the floor", "floor_distance", "{:.2f}x"),
    Column("Floor", "floor_kind"),
]
MEMORY = [
    CASE,
    Column("Our peak, MiB", "peak_mib", "{:.0f}"),
    Column("cuFINUFFT's, MiB", "peer_peak_mib", "{:.0f}"),
    Column("Our workspace, MiB", "workspace_mib", "{:.0f}"),
    Column("Other bytes a point", "bytes_per_point", "{:.1f}"),
]
SCALING = [
    CASE,
    Column("Points", "points", "{:,.0f}"),
    Column("execute, ns a point", "execute_ns_per_point", "{:.3f}"),
    Column("fresh, ns a point", "fresh_ns_per_point", "{:.3f}"),
    *MEMORY[1:],
]


def numbers(rows: list[Row], key: str) -> list[float]:
    return [float(row[key]) for row in rows if row[key]]


def table(columns: list[Column], rows: list[Row]) -> str:
    """Leaves out the columns that the run did not fill."""
    columns = [column for column in columns if any(row[column.key] for row in rows)]
    lines = [
        [column.heading for column in columns],
        ["---:" if column.form else "---" for column in columns],
        *([column.cell(row) for column in columns] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows: list[Row]) -> list[Row]:
    """The rows that close the speed table, if there are any ratios."""
    ratios = {column.key: found for column in RATIOS if (found := numbers(rows, column.key))}
    means = {key: str(statistics.geometric_mean(found)) for key, found in ratios.items()}
    lowest = {key: str(min(found)) for key, found in ratios.items()}
    blank = dict.fromkeys(rows[0], "")
    return [
        blank | figures | {"case": label}
        for label, figures in (("**Geometric mean**", means), ("**Lowest**", lowest))
        if figures
    ]


def tables(rows: list[Row]) -> list[str]:
    measured = [row for row in rows if row["peak_mib"]]
    largest = sorted(measured, key=lambda row: -float(row["peak_mib"]))[:LARGEST_CASES]
    return [table(SPEED, rows + summary(rows))] + ([table(MEMORY, largest)] if largest else [])


def draw_chart(rows: list[Row], path: Path) -> None:
    # Imported here, so that the tables need nothing installed.
    import matplotlib
    from matplotlib.figure import Figure

    rows = [row for row in rows if row["execute_ratio"]]
    if not rows:
        sys.exit("the chart needs a run with --peer and the execute column")
    ratios = numbers(rows, "execute_ratio")
    mean = statistics.geometric_mean(ratios)

    figure = Figure(figsize=(7.5, 1.5 + 0.23 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(range(len(rows)), ratios, color="#3b75af", height=0.72)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
    axes.bar_label(bars, fmt="%.1fx", padding=3, fontsize=8, bbox=backing)
    axes.set_yticks(range(len(rows)), [row["case"] for row in rows], fontsize=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlim(0, 1.1 * max(1, *ratios))
    axes.axvline(1, color="#222222", linewidth=1, label="cuFINUFFT")
    axes.axvline(mean, color="#d9731a", linestyle="--", label=f"geometric mean, {mean:.2f}x")
    axes.set_title(f"Speed of execute on {rows[0]['card']}", loc="left", fontsize=11)
    axes.set_xlabel("cuFINUFFT's time over ours (higher is faster)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    # The same figures then give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "nufft", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def read_rows(path: Path) -> list[Row]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file, restval=""))
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}")
    if not rows or "verdict" not in rows[0]:
        sys.exit(f"{path}: not a file that nufft_bench --csv wrote")
    if faults := [f"{row['case']} ({row['verdict']})" for row in rows if row["verdict"] != "ok"]:
        print(f"warning: no times for {', '.join(faults)}", file=sys.stderr)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="needs matplotlib")
    parser.add_argument("--scaling", action="store_true", help="for a run made with --scaling")
    arguments = parser.parse_args()
    rows = read_rows(arguments.csv)
    print(table(SCALING, rows) if arguments.scaling else "\n\n".join(tables(rows)))
    if arguments.chart:
        draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
