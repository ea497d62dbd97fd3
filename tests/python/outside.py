"""What the tests need to use the library as others do: commands, copies of the source, and the code in the docs."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/release"


def run(*command, cwd=None, **environment):
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def pkg_config(libdir, *options, name="libstencil"):
    return shlex.split(run("pkg-config", "--cflags", "--libs", *options, name, PKG_CONFIG_PATH=f"{libdir}/pkgconfig"))


def copy_source(folder):
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns("build", "build[-_]*", ".*", "docs", "__pycache__"))
    return folder


def build_for_debugging(source, *options):
    """The quickest build of the shared library, which also describes its types."""
    if not (source / "build").exists():
        settings = ("-Dbuildtype=debug", "-Ddefault_library=shared", "-Dtests=disabled", "-Dexamples=disabled")
        run("meson", "setup", "build", *settings, *options, cwd=source)
    run("meson", "compile", "-C", "build", cwd=source)
    return source / "build"


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))
