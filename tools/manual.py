"""MkDocs's hooks for the manual. The pages are written for a git forge, and these make the same text work as a site.

- A link to a file or a folder outside docs/ gets a page of its own under source/.
- Each name in the Python reference's lists gets its docstring.
"""

import json
import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

# Only the environment that docs/build makes has these.
import griffe  # type: ignore[import-not-found, unused-ignore]
from mkdocs.structure.files import File  # type: ignore[import-not-found, unused-ignore]

ROOT = Path(__file__).resolve().parents[1]
PYTHON_REFERENCE = "python_reference.md"
LANGUAGES = {".cl": "c", ".h": "c", ".hpp": "cpp", ".f90": "fortran", ".build": "meson", ".txt": "cmake", "": "text"}
CODE_OR_LINK = re.compile(r'^(```+).*?^\1|`[^`\n]*`|(?:(?<=\]\()|(?<=src="))(?P<path>[^)"#:]+)(?=[)"#])', re.M | re.S)
NAMES = re.compile(r"^Names: (.*?)\.$", re.M | re.S)
# Only the library makes these, so their constructors are not shown.
RESULTS = {
    *("Build", "Export", "Formula", "Gauges", "Heater", "Receivers", "Recorder", "Snapshots", "Solver", "Sources"),
    *("Tape", "View", "opencl.Event", "segy.Model"),
}


def _address(path: str) -> str:
    """The place in the site's sources of a path from the checkout's root."""
    if path.startswith("docs/") and path != "docs/build":
        return path.removeprefix("docs/")
    return f"source/{path.removesuffix('.md')}.md"


def _relink(text: str, path: str, meet: Callable[[str], object]) -> str:
    """The Markdown at `path` with its links as the site needs them. `meet` is given each one's target."""

    def replace(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match["path"]))
        meet(target)
        return posixpath.relpath(_address(target), posixpath.dirname(_address(path)) or ".")

    return CODE_OR_LINK.sub(replace, text)


def _is_source(entry: Path) -> bool:
    """Running an example may have left pictures, programs or a build beside it."""
    if entry.name.startswith((".", "__pycache__", "build")):
        return False
    return entry.is_dir() or b"\0" not in entry.read_bytes()


def _as_markdown(path: str) -> str:
    file = ROOT / path
    if file.suffix == ".md":
        return file.read_text()
    head = f"---\nsearch:\n  exclude: true\nhide: [navigation, toc]\n---\n# {path}\n\n"
    if file.is_dir():
        names = sorted(entry.name for entry in file.iterdir() if _is_source(entry))
        return head + "".join(f"- [`{name}`]({file.name}/{name})\n" for name in names)
    return f"{head}````{LANGUAGES.get(file.suffix, file.suffix[1:])}\n{file.read_text()}````\n"


def on_files(files: Any, config: Any) -> None:
    wanted: list[str] = []
    for page in files.documentation_pages():
        page.content_string = _relink(page.content_string, f"docs/{page.src_uri}", wanted.append)
    while wanted:
        path = wanted.pop()
        address = _address(path)
        # MkDocs itself reports a target that does not exist.
        if address.startswith("source/") and (ROOT / path).exists() and not files.get_file_from_path(address):
            files.append(File.generated(config, address, content=_relink(_as_markdown(path), path, wanted.append)))


@cache
def _package() -> Any:
    return griffe.load("libstencil", search_paths=[ROOT / "python"], allow_inspection=False)


def _describe(name: str) -> str:
    """Directions for mkdocstrings. A class links to its public base, and shows what it inherits from private ones."""
    package = _package()
    found = package[name]
    options: dict[str, object] = {"heading": name, "toc_label": name, "show_bases": name.endswith(("Error", "Warning"))}
    options["merge_init_into_class"] = name not in RESULTS
    after = ""
    if found.is_class and not options["show_bases"]:
        bases = [base for base in found.mro() if base.name in package.exports]
        shown = {member for base in bases for member in base.all_members}
        options["inherited_members"] = [key for key in found.inherited_members if key[0] != "_" and key not in shown]
        after = f"\n\n`{name}` extends [`{bases[0].name}`](#libstencil.{bases[0].name})." if bases else ""
    return f"::: libstencil.{name}\n    options: {json.dumps(options)}{after}"


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri != PYTHON_REFERENCE:
        return markdown
    return NAMES.sub(lambda names: "\n\n".join(map(_describe, re.findall(r"`(.*?)`", names[1]))), markdown)


def on_page_content(html: str, page: Any, **_: Any) -> str:
    """Docstrings name pages by their files."""
    if page.file.src_uri != PYTHON_REFERENCE:
        return html
    return re.sub(r"\bdocs/(\w+)\.md", r'<a href="\1.html">\g<0></a>', html)
