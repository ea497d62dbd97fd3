mpi_script = '-Wl,--version-script=' + meson.current_source_dir() / 'libstencil-mpi.map'

mpi_settings = library_settings + {
  # The core hides what lib/base defines, so the add-on compiles its own copy.
  'sources': os_host + files(
    'communicators.c',
    'transport.c',
    '../base/error.c',
    '../base/host.c',
    '../base/printing.c',
    '../base/text.c',
  ),
  'dependencies': [libm, threads, mpi],
  'link_args': versioned ? cc.get_supported_link_arguments(mpi_script) : [],
  'link_depends': files('libstencil-mpi.map'),
}

if not get_option('python')
  libstencil_mpi = library(
    'stencil-mpi',
    version: meson.project_version(),
    soversion: 1,
    link_with: libstencil,
    install: true,
    kwargs: mpi_settings + exporting,
  )
  libstencil_mpi_dep = declare_dependency(link_with: libstencil_mpi, dependencies: [libstencil_dep, mpi])
  meson.override_dependency('libstencil-mpi', libstencil_mpi_dep)

  import('pkgconfig').generate(
    libstencil_mpi,
    name: 'libstencil-mpi',
    filebase: 'libstencil-mpi',
    description: 'Grids of libstencil that are split over MPI ranks',
    requires: libstencil,
  )
endif
