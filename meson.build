project(
  'libstencil',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'default_library=both'],
)

cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)
threads = dependency('threads')
opencl = dependency('OpenCL', required: false, allow_fallback: false)
if not opencl.found()
  # A driver brings the loader, often without its headers. Khronos advises against linking a private copy of it.
  loader = '-l:libOpenCL.so.1'
  assert(cc.has_link_argument(loader), 'OpenCL is missing: on Debian, apt install ocl-icd-opencl-dev pocl-opencl-icd')
  opencl = declare_dependency(dependencies: dependency('OpenCL-Headers'), link_args: loader)
endif

# segyio has no pkg-config file, and Debian's CMake file for it does not say where the library is.
segyio = cc.find_library('segyio', has_headers: 'segyio/segy.h', required: get_option('segy'))
mpi = dependency('mpi', language: 'c', required: get_option('mpi'))

subdir('include')
subdir('kernels')
subdir('lib')
add_ons = {}
if segyio.found()
  subdir('lib/segy')
  add_ons += {'stencil-segy': segy_settings}
endif
if mpi.found()
  subdir('lib/mpi')
  add_ons += {'stencil-mpi': mpi_settings}
endif
if get_option('python')
  subdir('python')
else
  subdir('packaging')
  if not meson.is_subproject()
    subdir('examples')
    subdir('tests')
  endif
endif
