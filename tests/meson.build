executable(
  'latency',
  'bench/latency.c',
  c_args: private_arguments,
  dependencies: [libstencil_dep, opencl],
  build_by_default: false,
)

# These reach the engine, which the shared library hides.
internals = libstencil.extract_all_objects(recursive: true)

# It needs no CMocka, so that it also runs where there is none.
program = executable(
  'test_os',
  'c/test_os.c',
  objects: internals,
  include_directories: private_headers,
  c_args: private_arguments,
  dependencies: library_settings['dependencies'],
  build_by_default: not get_option('tests').disabled(),
)

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test('os', program, timeout: 600)

foreach name : ['arguments', 'checkpoint', 'code', 'embedding', 'fluid', 'gradients', 'handles', 'imaging', 'launches', 'render', 'split', 'structs', 'tensor', 'waves']
  program = executable(
    'test_' + name,
    'c/test_@0@.c'.format(name),
    c_args: '-D_GNU_SOURCE',
    dependencies: [libstencil_dep, cmocka, libm, opencl],
  )
  test(name, program, timeout: 600)
endforeach

if segyio.found()
  program = executable(
    'test_segy',
    'c/test_segy.c',
    c_args: '-D_GNU_SOURCE',
    dependencies: [libstencil_segy_dep, cmocka, libm],
  )
  test('segy', program)
endif

program = executable(
  'test_fuzz',
  'c/test_fuzz.c',
  c_args: ['-D_GNU_SOURCE', segyio.found() ? '-DWITH_SEGY' : []],
  dependencies: [segyio.found() ? libstencil_segy_dep : libstencil_dep, cmocka, libm],
)
test('fuzz', program, timeout: 600)

foreach name : ['engine', 'front_end', 'padded', 'plan', 'pool', 'replan', 'view']
  program = executable(
    'test_' + name,
    'c/test_@0@.c'.format(name),
    objects: internals,
    include_directories: private_headers,
    c_args: private_arguments,
    dependencies: [cmocka, library_settings['dependencies']],
  )
  test(name, program, suite: name == 'replan' ? 'slow' : [], timeout: 600)
endforeach

foreach name : ['host', 'threads']
  program = executable(
    'test_' + name,
    'c/test_@0@.c'.format(name),
    'c/scenarios.c',
    c_args: private_arguments,
    dependencies: [libstencil_dep, cmocka, libm, threads, opencl],
  )
  test(name, program, timeout: 900)
endforeach

hooked = static_library(
  'hooked',
  library_settings['sources'],
  segyio.found() ? segy_sources : [],
  include_directories: private_headers,
  c_args: [private_arguments, '-include', meson.current_source_dir() / 'c/faults.h'],
  dependencies: [library_settings['dependencies'], segyio],
  override_options: 'optimization=0',
)
program = executable(
  'test_faults',
  'c/test_faults.c',
  'c/scenarios.c',
  include_directories: public_headers,
  c_args: [private_arguments, segyio.found() ? '-DWITH_SEGY' : []],
  link_with: hooked,
  dependencies: [cmocka, library_settings['dependencies']],
)
test('faults', program, suite: 'slow', timeout: 1800, priority: 1)

add_test_setup('quick', exclude_suites: 'slow', is_default: true)
add_test_setup('all')
