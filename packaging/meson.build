# A project that has this one as a subproject takes it with get_variable('fortran_module').
fortran_module = custom_target(
  input: 'stencil.f90.in',
  output: 'stencil.f90',
  command: [find_program('../tools/fortran.py'), '@INPUT@', '@OUTPUT@'],
  depend_files: [header_files, files('../tools/headers.py')],
  install: true,
  install_dir: get_option('includedir') / 'stencil',
)

# The path is relative, so that an installation can be moved.
prefix_from_lib = '.'
foreach folder : get_option('libdir').split('/')
  prefix_from_lib = prefix_from_lib / '..'
endforeach
if get_option('libdir').startswith('/')
  prefix_from_lib = get_option('prefix')
endif

# How the name of a shared library ends, and what a static one needs. On Windows a program links an import library.
linking = {
  'darwin': ['.1.dylib', '"-framework OpenCL" -pthread'],
  'windows': ['.dll.a', 'OpenCL -pthread'],
}.get(host_machine.system(), ['.so.1', '-l:libOpenCL.so.1 m ${CMAKE_DL_LIBS} -pthread'])

foreach name : ['libstencil-config.cmake', 'libstencil-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'include_from_lib': prefix_from_lib / get_option('includedir'),
      'bin_from_lib': prefix_from_lib / get_option('bindir'),
      'shared': linking[0],
      'static_links': linking[1],
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'libstencil',
  )
endforeach
