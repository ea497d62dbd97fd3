public_headers = include_directories('.')

core_header_files = files(
  'stencil/base.h',
  'stencil/code.h',
  'stencil/cuda.h',
  'stencil/diagnostics.h',
  'stencil/field.h',
  'stencil/fluid.h',
  'stencil/gradients.h',
  'stencil/heat.h',
  'stencil/imaging.h',
  'stencil/kernels.h',
  'stencil/opencl.h',
  'stencil/render.h',
  'stencil/shapes.h',
  'stencil/solver.h',
  'stencil/split.h',
  'stencil/stencil.h',
  'stencil/table.h',
  'stencil/tensor.h',
  'stencil/waves.h',
)
header_files = core_header_files + files('stencil/mpi.h', 'stencil/segy.h')

if not get_option('python')
  install_headers(
    core_header_files,
    'stencil/stencil.hpp',
    segyio.found() ? 'stencil/segy.h' : [],
    mpi.found() ? 'stencil/mpi.h' : [],
    subdir: 'stencil',
  )
endif
