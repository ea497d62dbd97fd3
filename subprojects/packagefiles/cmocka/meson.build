project('cmocka', 'c', version: '1.1.5', license: 'Apache-2.0', default_options: ['warning_level=0'])

# What any POSIX system has.
features = ['-D_GNU_SOURCE']
foreach name : ['INTTYPES_H', 'SIGLONGJMP', 'SIGNAL_H', 'STRINGS_H', 'STRSIGNAL', 'STRUCT_TIMESPEC']
  features += '-DHAVE_' + name
endforeach

headers = include_directories('include', is_system: true)
cmocka = static_library('cmocka', 'src/cmocka.c', include_directories: headers, c_args: features)
cmocka_dep = declare_dependency(link_with: cmocka, include_directories: headers)
