"""The back end's own declarations of CUDA's driver and NVRTC are those of the toolkit's headers."""

import re
from pathlib import Path

import pytest

from cuda_stand_in import TOOLKIT, lack
from outside import ROOT, run

API = ROOT / "lib/device/cuda/api.h"

PRELUDE = """
#include <cuda.h>
#include <nvrtc.h>
#include <type_traits>

/* Our `void *` stands for any of their pointers, and our int for their enums. */
template <class Ours, class Theirs> constexpr bool alike() {
    if constexpr (std::is_void_v<Ours> || std::is_function_v<Ours>)
        return std::is_void_v<Ours> || std::is_same_v<Ours, Theirs>;
    else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
        return alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
    else
        return !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
}
template <class R, class... Ours, class... Theirs> constexpr bool same_call(int (*)(Ours...), R (*)(Theirs...)) {
    return sizeof(R) == sizeof(int) && (alike<Ours, Theirs>() && ...);
}
constexpr bool same_text(const char *a, const char *b) { return *a == *b && (!*a || same_text(a + 1, b + 1)); }
#define SPELL(symbol) #symbol
#define EXPANDED(name) SPELL(name)
#define CHECK(name, suffix, parameters) \\
    static_assert(same_call((int(*) parameters) nullptr, (decltype(&name)) nullptr), #name); \\
    static_assert(same_text(#name #suffix, EXPANDED(name)), #name);
"""

PLACE = {
    "x_bytes": "XInBytes",
    "y": "Y",
    "z": "Z",
    "level": "LOD",
    "memory_type": "MemoryType",
    "host": "Host",
    "device": "Device",
    "array": "Array",
    "pitch": "Pitch",
    "height": "Height",
}
STRUCTS = {
    ("cu_copy", "CUDA_MEMCPY3D"): {"width_bytes": "WidthInBytes", "height": "Height", "depth": "Depth"}
    | {
        f"{end}.{ours}": side + theirs
        for end, side in (("from", "src"), ("to", "dst"))
        for ours, theirs in PLACE.items()
    },
    ("cu_array_shape", "CUDA_ARRAY3D_DESCRIPTOR"): {"channels": "NumChannels"}
    | {name: name.title() for name in ("width", "height", "depth", "format", "flags")},
    ("cu_resource", "CUDA_RESOURCE_DESC"): {"type": "resType", "array": "res.array.hArray", "flags": "flags"},
    ("cu_sampler", "CUDA_TEXTURE_DESC"): {"address_mode": "addressMode", "filter_mode": "filterMode", "flags": "flags"},
    ("cu_launch", "CUDA_KERNEL_NODE_PARAMS"): {"function": "func", "shared_bytes": "sharedMemBytes", "extra": "extra"}
    | {"arguments": "kernelParams", "kernel": "kern", "context": "ctx"}
    | {f"{name}[{n}]": f"{name}Dim{axis}" for name in ("grid", "block") for n, axis in enumerate("XYZ")},
}


def program(api: str) -> str:
    constants = re.findall(r"OUR_(\w+) =", api)
    assert len(constants) > 40
    assert set(re.findall(r"^\} (cu_\w+);", api, re.MULTILINE)) == {"cu_place", *(ours for ours, _ in STRUCTS)}
    # The default streams are casts to a pointer, which no constant expression may hold.
    streams = dict(
        re.findall(r"#define (CU_STREAM_\w+) +\(\(CUstream\)(\w+)\)", (TOOLKIT / "include/cuda.h").read_text())
    )
    claims = [f"long(OUR_{name}) == long({streams.get(name, name)})" for name in constants]
    for (ours, theirs), members in STRUCTS.items():
        claims.append(f"sizeof({ours}) == sizeof({theirs})")
        for a, b in members.items():
            claims.append(f"offsetof({ours}, {a}) == offsetof({theirs}, {b})")
            claims.append(f"sizeof((({ours} *)0)->{a}) == sizeof((({theirs} *)0)->{b})")
    lines = [PRELUDE, api, "STENCIL_CUDA_FUNCTIONS(CHECK)", "STENCIL_NVRTC_FUNCTIONS(CHECK)"]
    return "\n".join([*lines, *(f"static_assert({claim});" for claim in claims)])


def check(folder: Path, api: str) -> None:
    if reason := lack():
        pytest.skip(reason)
    (folder / "claims.cpp").write_text(program(api))
    run("g++", "-std=c++17", "-fsyntax-only", f"-I{TOOLKIT / 'include'}", folder / "claims.cpp")


def test_every_constant_struct_function_and_symbol_is_the_toolkits(tmp_path: Path) -> None:
    check(tmp_path, API.read_text())


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("X(cuMemAlloc, _v2,", "X(cuMemAlloc, ,"),
        ("_v2, (size_t *, int))", "_v2, (unsigned *, int))"),
        ("int reserved[30]", "int reserved[28]"),
        ("FORMAT_HALF = 16", "FORMAT_HALF = 17"),
    ],
)
def test_a_wrong_declaration_is_caught(tmp_path: Path, right: str, wrong: str) -> None:
    assert right in API.read_text()
    with pytest.raises(AssertionError, match="static assertion failed"):
        check(tmp_path, API.read_text().replace(right, wrong))
