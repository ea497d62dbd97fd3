#!/usr/bin/env python3
"""Turns kernel files into C data: embed.py OUTPUT.c OUTPUT.h FILE..."""

import sys
from pathlib import Path


def main() -> None:
    source, header, *files = map(Path, sys.argv[1:])
    declarations = ['#include "device/device.h"']
    definitions = [f'#include "{header.name}"']
    for file in files:
        name = f"stencil_file_{file.stem}"
        # Numbers, because C11 need not accept a string literal of more than 4095 characters.
        text = ",".join(map(str, file.read_bytes()))
        declarations.append(f"extern const stencil_file {name};")
        definitions.append(f"static const unsigned char {name}_text[] = {{{text},0}};")
        definitions.append(f'const stencil_file {name} = {{"{file.name}", (const char *){name}_text}};')
    header.write_text("\n".join(declarations) + "\n")
    source.write_text("\n".join(definitions) + "\n")


if __name__ == "__main__":
    main()
