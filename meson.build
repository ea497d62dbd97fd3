project(
  'libstencil',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'default_library=both'],
)

cc = meson.get_compiler('c')
on_windows = host_machine.system() == 'windows'
libm = cc.find_library('m', required: false)
threads = dependency('threads')
opencl = dependency('OpenCL', required: false, allow_fallback: false)
if not opencl.found()
  # A driver brings the loader, often without its headers. Khronos advises against linking a private copy of it.
  loader = on_windows ? '-lOpenCL' : '-l:libOpenCL.so.1'
  assert(cc.has_link_argument(loader), 'OpenCL is missing: on Debian, apt install ocl-icd-opencl-dev pocl-opencl-icd')
  opencl = declare_dependency(dependencies: dependency('OpenCL-Headers'), link_args: loader)
endif

# segyio has no pkg-config file, and Debian's CMake file for it does not say where the library is.
segyio = cc.find_library('segyio', has_headers: 'segyio/segy.h', required: get_option('segy'))
if segyio.found() and not cc.compiles(
  '''#include <segyio/segy.h>
  int first(segy_file *file, char *header) {
      return (segy_set_format)(file, SEGY_LSB) + (segy_set_field)(header, 1, 1) + (segy_readtrace)(file, 0, header, 0, 0);
  }''',
  name: 'the interface of segyio 1',
)
  refusal = 'libstencil-segy needs segyio 1.8 or 1.9, and the one that was found has the interface of version 2'
  assert(not get_option('segy').enabled(), refusal)
  warning(refusal + ': building without SEG-Y')
  segyio = dependency('', required: false)
endif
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
