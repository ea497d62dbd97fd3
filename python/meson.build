python = import('python').find_installation(pure: false)

# A wheel holds no symbolic links, so the package's own copy of the library has no version in its name.
package = python.get_install_dir() / 'libstencil'
core = shared_library('stencil', install: true, install_dir: package, kwargs: library_settings)
foreach name, settings : add_ons
  # link_with would add a search path, which meson-python needs patchelf to remove. The package loads the core first.
  linked = {
    'link_args': [settings['link_args'], core.full_path()],
    'link_depends': [settings['link_depends'], core],
  }
  shared_library(name, install: true, install_dir: package, kwargs: settings + linked)
endforeach

python.install_sources(
  'libstencil/__init__.py',
  'libstencil/_arguments.py',
  'libstencil/_boxes.py',
  'libstencil/_geometry.py',
  'libstencil/_jobs.py',
  'libstencil/_names.py',
  'libstencil/_native.py',
  'libstencil/_progress.py',
  'libstencil/_ranks.py',
  'libstencil/_segy_arguments.py',
  'libstencil/_segy_native.py',
  'libstencil/_structs.py',
  'libstencil/bandwidth.py',
  'libstencil/boundaries.py',
  'libstencil/device.py',
  'libstencil/errors.py',
  'libstencil/field.py',
  'libstencil/fluid.py',
  'libstencil/formulas.py',
  'libstencil/grid.py',
  'libstencil/imaging.py',
  'libstencil/kernels.py',
  'libstencil/models.py',
  'libstencil/opencl.py',
  'libstencil/points.py',
  'libstencil/segy.py',
  'libstencil/snapshots.py',
  'libstencil/solver.py',
  'libstencil/stencil.py',
  'libstencil/survey.py',
  'libstencil/py.typed',
  subdir: 'libstencil',
)
