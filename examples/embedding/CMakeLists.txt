cmake_minimum_required(VERSION 3.16)
project(plate C CXX Fortran)
find_package(libstencil 1.0 REQUIRED)

add_executable(plate_c plate.c)
target_link_libraries(plate_c PRIVATE libstencil::stencil)

add_executable(plate_static plate.c)
target_link_libraries(plate_static PRIVATE libstencil::stencil-static)

add_executable(plate_cpp plate.cpp)
target_compile_features(plate_cpp PRIVATE cxx_std_17)
target_link_libraries(plate_cpp PRIVATE libstencil::stencil)

add_executable(plate_fortran plate.f90 ${libstencil_FORTRAN_MODULE})
target_link_libraries(plate_fortran PRIVATE libstencil::stencil)
