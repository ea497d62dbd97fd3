"""Packs SEG-Y files by the standard's byte positions."""

import struct

import numpy as np

# Each trace header word's first byte, and its type.
WORDS = {
    "record": (9, "i"), "cdp": (21, "i"), "kind": (29, "h"), "offset": (37, "i"), "gelev": (41, "i"),
    "selev": (45, "i"), "sdepth": (49, "i"), "scalel": (69, "h"), "scalco": (71, "h"), "sx": (73, "i"), "sy": (77, "i"),
    "gx": (81, "i"), "gy": (85, "i"), "units": (89, "h"), "sstat": (99, "h"), "gstat": (101, "h"),
    "tstat": (103, "h"), "delay": (109, "h"), "ns": (115, "H"), "dt": (117, "H"), "weight": (169, "h"), "x": (181, "i"),
    "y": (185, "i"), "inline": (189, "i"), "crossline": (193, "i"), "scalt": (215, "h"),
}  # fmt: skip
TYPES = {
    1: "u4", 2: "i4", 3: "i2", 4: "u4", 5: "f4", 6: "f8", 7: "i4", 8: "i1", 9: "i8", 10: "u4", 11: "u2", 12: "u8",
    15: "u4", 16: "u1",
}  # fmt: skip
RAMP = np.arange(24).reshape(6, 4) - 9
REVISION_1, REVISION_2 = (3501, "B", 1), (3501, "B", 2)


def packed(traces=RAMP, *, order=">", code=5, interval=4000, binary=(), text=b"", extra=0, other=(), **words):
    """`binary` and `other` list (byte, type, value). `text` follows the binary header, and `extra` counts headers."""
    head = bytearray(3600)
    for byte, kind, value in [(3217, "H", interval), (3221, "H", len(traces[0])), (3225, "h", code), *binary]:
        struct.pack_into(order + kind, head, byte - 1, value)
    head += text
    columns = [*other, *((*WORDS[name], values) for name, values in words.items())]
    columns = [(byte, kind, np.broadcast_to(values, len(traces))) for byte, kind, values in columns]
    for index, trace in enumerate(traces):
        header = bytearray(240 * (1 + extra))
        for byte, kind, values in columns:
            struct.pack_into(order + kind, header, byte - 1, values[index])
        samples = np.asarray(trace, order + TYPES[code]).view("u1")
        if code in (7, 15):
            samples = np.delete(samples.reshape(-1, 4), 0 if order == ">" else 3, axis=1)
        head += header + samples.tobytes()
    return bytes(head)


def packer(folder):
    def write(*traces, name="packed.sgy", skip=0, tail=b"", **options):
        (folder / name).write_bytes(packed(*traces, **options)[skip:] + tail)
        return folder / name

    return write
