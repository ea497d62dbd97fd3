"""The generated ctypes structs are laid out as the C compiler lays out the headers'."""

import ctypes
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from libstencil import _headers, _segy_header
from outside import ROOT, run


def claims(module: ModuleType, prefix: str) -> Iterator[str]:
    for name, value in vars(module).items():
        if isinstance(value, int):
            yield f"{prefix.upper()}{name} == {value}"
        elif isinstance(value, type) and value.__module__ == module.__name__:
            struct = prefix + re.sub(r"\B([A-Z])", r"_\1", name).lower()
            yield f"sizeof({struct}) == {ctypes.sizeof(value)}"
            for member, kind in vars(value)["_fields_"]:
                yield f"offsetof({struct}, {member}) == {getattr(value, member).offset}"
                yield f"sizeof((({struct} *)0)->{member}) == {ctypes.sizeof(kind)}"


def test_every_member_and_constant_is_that_of_the_headers(tmp_path: Path) -> None:
    lines = [f"#include <{name}.h>" for name in ("stddef", "stencil/opencl", "stencil/segy")]
    for module, prefix in ((_headers, "stencil_"), (_segy_header, "stencil_segy_")):
        lines += [f'_Static_assert({claim}, "{claim}");' for claim in claims(module, prefix)]
    assert len(lines) > 700
    (tmp_path / "layout.c").write_text("\n".join(lines))
    run("cc", "-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120", f"-I{ROOT / 'include'}", tmp_path / "layout.c")
