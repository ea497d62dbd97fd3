project(
  'libstencil',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'default_library=both'],
)

cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)
threads = dependency('threads')
opencl = dependency('OpenCL', required: false, allow_fallback: false)
if not opencl.found()
  opencl = dependency('OpenCL', fallback: 'opencl-icd-loader', default_options: ['default_library=static'])
endif

public_headers = include_directories('include')

subdir('kernels')
subdir('lib')
if get_option('python')
  subdir('python')
else
  subdir('examples')
  subdir('tests')
endif
