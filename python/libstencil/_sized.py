"""The base of the structs that can grow."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import Structure, c_uint64, sizeof
from typing import Any, ClassVar


class Sized(Structure):
    """A struct that starts with its own size."""

    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("size", c_uint64),)
    owner: object
    """What its addresses point into. A pointer to the struct keeps that alive."""

    def __init__(self, **members: Any) -> None:
        super().__init__(size=sizeof(self), **members)
