segy_sources = files(
  'arrays.c',
  'cells.c',
  'chart.c',
  'components.c',
  'fit.c',
  'gathers.c',
  'headers.c',
  'image.c',
  'input.c',
  'labels.c',
  'lattice.c',
  'layout.c',
  'model.c',
  'output.c',
  'place.c',
  'positions.c',
  'samples.c',
  'search.c',
  'traces.c',
  'unix.c',
  'words.c',
  'writer.c',
)

segy_script = '-Wl,--version-script=' + meson.current_source_dir() / 'libstencil-segy.map'

# The core hides what lib/base defines, so the add-on compiles its own copy.
base_sources = files(
  '../base/error.c',
  '../base/host.c',
  '../base/options.c',
  '../base/printing.c',
  '../base/replacement.c',
  '../base/text.c',
  '../base/view.c',
)

segy_settings = library_settings + {
  'sources': [segy_sources, base_sources, os_files, os_host],
  'dependencies': [libm, segyio, on_windows ? threads : []],
  'link_args': versioned ? cc.get_supported_link_arguments(segy_script) : [],
  'link_depends': files('libstencil-segy.map'),
}

if not get_option('python')
  libstencil_segy = library(
    'stencil-segy',
    version: meson.project_version(),
    soversion: 1,
    link_with: libstencil,
    install: true,
    kwargs: segy_settings + exporting,
  )
  libstencil_segy_dep = declare_dependency(link_with: libstencil_segy, dependencies: libstencil_dep)
  meson.override_dependency('libstencil-segy', libstencil_segy_dep)

  import('pkgconfig').generate(
    libstencil_segy,
    name: 'libstencil-segy',
    filebase: 'libstencil-segy',
    description: 'SEG-Y models, gathers and images for libstencil',
    requires: libstencil,
  )
endif
