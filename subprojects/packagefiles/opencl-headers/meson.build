project('OpenCL-Headers', version: '2023.02.06', license: 'Apache-2.0')

headers_dep = declare_dependency(include_directories: include_directories('.', is_system: true))
