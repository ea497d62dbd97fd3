# With a checkout of libstencil in subprojects/libstencil.
project('plate', 'c', 'fortran')
libstencil = subproject('libstencil')

executable('plate_c', 'plate.c', dependencies: dependency('libstencil'))
executable('plate_fortran', 'plate.f90', libstencil.get_variable('fortran_module'), dependencies: dependency('libstencil'))
