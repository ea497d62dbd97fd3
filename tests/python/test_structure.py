"""Who calls whom in the built library, as docs/architecture.md says."""

import re
from collections import defaultdict

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from outside import BUILD, ROOT, run

# C's grammar is recursive, and so are the passes over it. A stencil's float64 twin is a stencil.
RECURSIVE = [
    {"graph/evaluate", "graph/trace"},
    {"lang/expressions", "lang/initialisers", "lang/specifiers"},
    {"lang/flow", "lang/values"},
    {"physics/rule/rule", "physics/rule/twin"},
]


@pytest.fixture(scope="module")
def symbols():
    """For each source file, what it defines and what it needs."""
    folders = list(BUILD.glob("lib/libstencil.so.*.p"))
    if not folders:
        pytest.skip("the library is not in build/release, where tests/run builds it")
    found = {}
    for source in (ROOT / "lib").rglob("*.c"):
        name = source.relative_to(ROOT / "lib").with_suffix("").as_posix()
        if not name.startswith(("segy/", "mpi/", "base/os/windows/")):
            lines = run("nm", "-gP", max(folders) / f"{name.replace('/', '_')}.c.o").splitlines()
            found[name] = [{line.split()[0] for line in lines if (line.split()[1] == "U") == needs} for needs in (0, 1)]
    return found


def calls(symbols):
    owners = {symbol: name for name, (defined, _) in symbols.items() for symbol in defined}
    return {(name, owners[symbol]) for name, (_, needed) in symbols.items() for symbol in needed & owners.keys()}


def test_each_folder_uses_only_those_above_it_in_the_docs(symbols):
    table = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    order = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    assert set(order) == {name.split("/")[0] for name in symbols}
    upwards = [
        pair for pair in calls(symbols) if order.index(pair[0].split("/")[0]) < order.index(pair[1].split("/")[0])
    ]
    assert not upwards


def test_no_files_call_each_other_in_a_circle(symbols):
    edges, groups = calls(symbols), defaultdict(set)
    matrix = np.array([[(a, b) in edges for b in symbols] for a in symbols])
    _, labels = connected_components(matrix, connection="strong")
    for name, label in zip(symbols, labels, strict=True):
        groups[label].add(name)
    assert sorted(sorted(group) for group in groups.values() if len(group) > 1) == sorted(map(sorted, RECURSIVE))


def test_a_schedule_or_a_back_end_is_reached_only_through_its_table(symbols):
    entries = {
        (caller, callee)
        for caller, callee in calls(symbols)
        if re.match(r"(schedule|device)/\w+/", callee) and not caller.startswith(callee.rpartition("/")[0] + "/")
    }
    # stencil/opencl.h and stencil/cuda.h take and give the drivers' own objects.
    callers = {caller for caller, callee in entries if callee not in ("device/opencl/interop", "device/cuda/interop")}
    assert callers == {"schedule/schedule", "device/discovery"}
    drivers = {name for name, (_, needed) in symbols.items() if any(re.match("cl[A-Z]", each) for each in needed)}
    assert all(name.startswith("device/opencl/") for name in drivers)


def test_cuda_is_only_opened_at_run_time(symbols):
    needed = {symbol for _, needs in symbols.values() for symbol in needs}
    assert "dlopen" in needed
    assert not [symbol for symbol in needed if re.match("cu[A-Z]|cuda[A-Z]|nvrtc", symbol)]


def test_only_one_folder_knows_the_operating_system():
    pattern = re.compile(r"\b(_WIN32|__APPLE__|__linux__)\b|<(sys/\w+|dlfcn|dirent|fcntl|locale|signal|windows)\.h>")
    knowing = {
        path.relative_to(ROOT).as_posix() for path in ROOT.glob("lib/**/*.[ch]") if pattern.search(path.read_text())
    }
    assert {name for name in knowing if not name.startswith("lib/base/os")} == {"lib/device/opencl/pocl.c"}
