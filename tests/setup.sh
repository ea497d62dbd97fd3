# shellcheck shell=bash
# Set-up for examples/run, tests/run and tests/bench/run, which source this file. It changes to the checkout's root.
# Debian packages go on the system. Everything else stays under build/.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v apt-get > /dev/null; then
        echo "This system has no apt-get. Install its equivalents of: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o Dpkg::Use-Pty=0 "${missing[@]}" > /dev/null
}

# What every build needs: a compiler, OpenCL's loader and headers, PoCL to run on the CPU, and Python for Meson.
# libpng serves the C examples, and segyio the SEG-Y library.
need_toolchain() {
    need_packages gcc libc6-dev pkg-config ocl-icd-opencl-dev pocl-opencl-icd libpng-dev libsegyio-dev \
        ca-certificates python3-venv "$@"
}

# Puts the Python environment in folder $1 first on the PATH, with the other arguments installed in it. Meson comes
# from PyPI because Ubuntu 22.04's is older than 1.0.
need_python() {
    local folder=$PWD/$1
    shift
    [[ -x $folder/bin/pip ]] || python3 -m venv "$folder"
    export PATH=$folder/bin:$PATH
    echo "Installing with pip, in ${folder#"$PWD"/}: meson ninja meson-python numpy $*"
    pip install --quiet --disable-pip-version-check meson ninja meson-python numpy "$@"
}

need_test_tools() {
    need_toolchain libcmocka-dev clang libclang-rt-dev g++ gfortran git locales oclgrind libopenmpi-dev openmpi-bin iproute2 cmake \
        abigail-tools libglfw3-dev libgl1-mesa-dri xvfb xdotool
    need_python build/venv matplotlib scipy tqdm trimesh xarray vtk pytest pytest-xdist pyopencl py-pde segyio mpi4py
    # One test runs the library under a locale whose decimal mark is a comma.
    mkdir -p build/locale
    [[ -d build/locale/de_DE.UTF-8 ]] || localedef -i de_DE -f UTF-8 build/locale/de_DE.UTF-8
}

# Their versions are fixed, since each release formats and warns differently.
need_linters() {
    need_toolchain libcmocka-dev git clang-format-14 clang-tidy-14 libopenmpi-dev libglfw3-dev
    need_python build/venv matplotlib xarray ruff==0.17.8 mypy==2.5.0
}

# As need_python, with PyTorch and JAX. PyTorch's build on PyPI brings several GB of CUDA libraries, and conda-forge's none.
need_frameworks() {
    local folder=build/frameworks
    if [[ ! -x $folder/bin/pip ]] && command -v micromamba > /dev/null; then
        quietly micromamba create --yes --prefix "$PWD/$folder" --override-channels --channel conda-forge \
            python=3.11 pip pytorch-cpu
    fi
    need_python $folder torch jax "$@"
}

# Builds the C library in folder $1, with the other arguments as Meson's options.
build_library() {
    local folder=$1 again=()
    shift
    echo "Building the C library in $folder"
    [[ ! -f $folder/build.ninja ]] || again=(--reconfigure)
    quietly meson setup "${again[@]}" "$folder" "$@"
    quietly meson compile -C "$folder"
}

install_package() {
    echo "Building and installing the Python package"
    pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps --force-reinstall .
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}
