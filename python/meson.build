python = import('python').find_installation(pure: false)

# A wheel holds no symbolic links, so the package's own copy of the library has no version in its name.
shared_library('stencil', install: true, install_dir: python.get_install_dir() / 'libstencil', kwargs: library_settings)

python.install_sources(
  'libstencil/__init__.py',
  'libstencil/_arguments.py',
  'libstencil/_names.py',
  'libstencil/_native.py',
  'libstencil/_progress.py',
  'libstencil/_structs.py',
  'libstencil/bandwidth.py',
  'libstencil/boundaries.py',
  'libstencil/device.py',
  'libstencil/errors.py',
  'libstencil/field.py',
  'libstencil/formulas.py',
  'libstencil/grid.py',
  'libstencil/kernels.py',
  'libstencil/models.py',
  'libstencil/opencl.py',
  'libstencil/points.py',
  'libstencil/snapshots.py',
  'libstencil/solver.py',
  'libstencil/stencil.py',
  'libstencil/py.typed',
  subdir: 'libstencil',
)
