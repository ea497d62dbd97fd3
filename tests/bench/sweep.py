"""Looks for cliffs: times many sizes, shapes, orders and precisions against Devito, on one core and on all."""

import argparse
import dataclasses
import json
import math
import os
import subprocess
import sys

import numpy as np

import jobs
from ours import Ours
from peer_devito import Devito
from timing import alternate, describe_device, difference, notes, spread

TARGET = 0.9
TOLERANCE = 1e-3  # Of the largest value.
CHECKED_STEPS = 4
UPDATES = 2e8  # In a run, if that takes no fewer and no more steps than these.
STEPS = 16, 20000

SQUARE = [(n, n) for n in (32, 64, 101, 256, 511, 1024, 2047, 4096)]
CUBIC = [(n, n, n) for n in (16, 32, 51, 64, 99, 128, 256)]
THIN = [(8, 1 << 19), (1 << 19, 8), (100001, 33), (4, 1024, 1024), (1024, 4, 1024), (1024, 1024, 4), (20001, 15, 19)]
MIDDLING = [(1500, 1500), (150, 150, 150)]


def largest():
    """Both sides and the start take about two thirds of the machine's memory."""
    cells = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 32
    return (math.isqrt(int(cells)),) * 2


def cases(cores):
    """Each is an order, or 0 for heat, a type and a shape."""
    found = [(order, "float32", shape) for order in (0, 8) for shape in SQUARE + CUBIC + THIN]
    found += [(order, "float32", shape) for order in (2, 4, 6, 10, 12, 14, 16) for shape in MIDDLING]
    found += [(order, "float64", shape) for order in (0, 8) for shape in [(64, 64), (32, 32, 32), *MIDDLING]]
    return found + [(0, "float32", largest())] * (cores == "all")


def measure(order, dtype, shape, pairs):
    steps = int(np.clip(UPDATES / math.prod(shape), *STEPS))
    job = jobs.wave(shape, steps, order=order, dtype=dtype) if order else jobs.heat(shape, steps, dtype=dtype)
    sides, apart = [Ours(job), Devito(job)], 0.0
    seconds, _ = alternate(sides, pairs)
    if shape != largest():
        for side in sides:
            side.job = dataclasses.replace(job, steps=CHECKED_STEPS)
        alternate(sides, 1)
        apart = difference(*(side.field() for side in sides))
    ours, theirs = job.updates / np.median(seconds, axis=1) / 1e9
    return {"ours": ours, "theirs": theirs, "ratios": list(seconds[1] / seconds[0]), "apart": apart}


def sweep(cores, options):
    """Runs in a process of its own, and gives the first one a line of JSON for each case."""
    print(describe_device(), file=sys.stderr)
    for order, dtype, shape in cases(cores):
        name = f"{f'order{order}' if order else 'heat':8} {dtype} {'x'.join(map(str, shape)):14}"
        if not all(word in name.split() for word in options.only):
            continue
        row = measure(order, dtype, shape, options.pairs)
        print(json.dumps(row | {"name": name, "cores": cores, "order": order, "dtype": dtype, "shape": shape}))
        sys.stdout.flush()


def gather(cores, options):
    threads = {"POCL_MAX_PTHREAD_COUNT": "1", "OMP_NUM_THREADS": "1"} if cores == "one" else {}
    command = [sys.executable, __file__, *options.only, "--pairs", str(options.pairs), "--worker", cores]
    with subprocess.Popen(command, env=os.environ | threads, stdout=subprocess.PIPE) as worker:
        for row in map(json.loads, worker.stdout):
            remarks = notes(np.median(row["ratios"]) >= TARGET, row["apart"] <= TOLERANCE)
            print(
                f"{row['name']} {row['ours']:10.2f} {row['theirs']:7.2f} {spread(row['ratios'])}{remarks}", flush=True
            )
            yield row
    if worker.returncode:
        sys.exit(f"the sweep on {cores} of the cores failed")


def plot(rows, path):
    import matplotlib.pyplot as plt

    figure, (by_size, by_order) = plt.subplots(1, 2, figsize=(11, 4.2), sharey=True, width_ratios=(5, 2))
    kinds = {"2D": ([*SQUARE, largest()], "o"), "3D": (CUBIC, "s"), "thin": (THIN, "^")}

    def draw(axes, chosen, place, colour, marker, label, line="-"):
        for cores, face in (("all", colour), ("one", "white")):
            points = sorted((place(row), np.median(row["ratios"])) for row in chosen if row["cores"] == cores)
            style = {"color": colour, "marker": marker, "markerfacecolor": face, "linewidth": 0.8}
            axes.plot(*np.transpose(points), linestyle=line, label=label if cores == "all" else None, **style)

    def cells(row):
        return math.prod(row["shape"])

    singles = [row for row in rows if row["dtype"] == "float32"]
    for order, name, colour in ((0, "Heat", "tab:red"), (8, "Wave", "tab:blue")):
        for kind, (shapes, marker) in kinds.items():
            chosen = [row for row in singles if row["order"] == order and tuple(row["shape"]) in shapes]
            draw(by_size, chosen, cells, colour, marker, f"{name}, {kind}", "" if kind == "thin" else "-")
    draw(by_size, [row for row in rows if row not in singles], cells, "tab:green", "D", "Both, float64", "")
    for shape, marker in zip(MIDDLING, "os", strict=True):
        chosen = [row for row in singles if tuple(row["shape"]) == shape]
        draw(by_order, chosen, lambda row: row["order"], "tab:blue", marker, " x ".join(map(str, shape)))
    by_size.set(xscale="log", yscale="log", xlabel="Cells", ylabel="Speed over Devito's")
    by_size.set_yticks([1, 2, 4, 8, 16], ["1", "2", "4", "8", "16"])
    by_size.tick_params(which="minor", labelleft=False)
    by_order.set(xlabel="Order of the wave", xticks=range(2, 17, 2))
    for axes in (by_size, by_order):
        axes.axhline(1, color="black", linewidth=0.8)
        axes.legend(fontsize="small", ncols=1 + 3 * (axes is by_size), loc="upper center")
    figure.suptitle("Filled marks are all the cores, and open ones a single core", fontsize="medium")
    figure.tight_layout()
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="WORD", help="run only rows with these, such as heat or 64x64")
    parser.add_argument("--pairs", type=int, default=5, help="alternated runs of each side (default: 5)")
    parser.add_argument("--plot", default="build/sweep.png", help="where a whole sweep's plot goes")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return sweep(options.worker, options)
    print(f"Billions of cell updates a second for us and Devito, and the median and range of {options.pairs} ratios")
    rows = [row for cores in ("all", "one") for row in gather(cores, options)]
    if not options.only:
        plot(rows, options.plot)
    return 0 if all(row["apart"] <= TOLERANCE for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
