# For rattler-build, against conda-forge. packaging/conda/build runs it.
# It leaves out SEG-Y, since conda-forge has segyio's C library only inside a package for one version of Python.
context:
  version: "1.1.0"

recipe:
  name: libstencil
  version: ${{ version }}

source:
  path: ../..

build:
  skip: not linux

outputs:
  - package:
      name: libstencil
    build:
      script:
        - meson setup build-c $MESON_ARGS -Ddefault_library=shared -Dsegy=disabled -Dmpi=disabled -Dtests=disabled -Dexamples=disabled
        - meson install -C build-c
    requirements:
      build: ["${{ compiler('c') }}", "${{ stdlib('c') }}", meson, ninja, pkg-config]
      host: [ocl-icd, opencl-headers]
      # ocl-icd-system shows the system's drivers, such as a GPU's, to conda's loader.
      run: [ocl-icd-system, pocl-cpu]
      run_exports: ["${{ pin_subpackage('libstencil', upper_bound='x') }}"]
    tests:
      - files:
          source: [examples/embedding/plate.c]
        requirements:
          run: ["${{ compiler('c') }}", pkg-config]
        script:
          - $CC examples/embedding/plate.c -o plate $(pkg-config --cflags --libs libstencil) $LDFLAGS
          - ./plate

  - package:
      name: python-libstencil
    build:
      script: $PYTHON -m pip install . --no-deps --no-build-isolation -Csetup-args=-Dsegy=disabled -Csetup-args=-Dmpi=disabled
    requirements:
      build: ["${{ compiler('c') }}", "${{ stdlib('c') }}", ninja, pkg-config]
      host: [python, pip, meson-python, ocl-icd, opencl-headers]
      run: [python, numpy >=1.23, ocl-icd-system, pocl-cpu]
    tests:
      - files:
          source: [examples/embedding/plate.py]
        script:
          - python examples/embedding/plate.py

about:
  summary: Fast grid simulations of heat, waves, fluids and your own stencils, on any OpenCL device
  license: MIT
  license_file: LICENSE
