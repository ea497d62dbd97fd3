sources = files(
  'base/error.c',
  'base/host.c',
  'base/options.c',
  'base/text.c',
  'base/view.c',
  'device/context.c',
  'device/discovery.c',
  'device/image.c',
  'device/kernel.c',
  'device/memory.c',
  'device/process.c',
  'device/program.c',
  'device/queue.c',
  'code/code.c',
  'code/report.c',
  'code/symbols.c',
  'code/tokens.c',
  'code/translate.c',
  'code/usage.c',
  'code/words.c',
  'field/bandwidth.c',
  'field/boundary.c',
  'field/cells.c',
  'field/field.c',
  'field/format.c',
  'field/ghosts.c',
  'field/grid.c',
  'field/input.c',
  'field/loan.c',
  'field/named.c',
  'field/reduce.c',
  'field/store.c',
  'field/transfer.c',
  'field/window.c',
  'formula/compose.c',
  'formula/formula.c',
  'formula/run.c',
  'formula/where.c',
  'engine/arrays.c',
  'engine/batch.c',
  'engine/candidates.c',
  'engine/coefficients.c',
  'engine/compile.c',
  'engine/compose.c',
  'engine/compose_arrays.c',
  'engine/describe.c',
  'engine/finite.c',
  'engine/launch.c',
  'engine/levels.c',
  'engine/model.c',
  'engine/plan.c',
  'engine/plan_march.c',
  'engine/plan_wavefront.c',
  'engine/receivers.c',
  'engine/replan.c',
  'engine/scale.c',
  'engine/snapshots.c',
  'engine/solver.c',
  'engine/sources.c',
  'engine/step.c',
  'engine/taps.c',
  'engine/trial.c',
  'engine/tune.c',
  'engine/tune_cache.c',
  'engine/until.c',
  'engine/weights.c',
  'models/heat.c',
  'models/heat_limit.c',
  'models/layer.c',
  'models/rule.c',
  'models/wave.c',
)

private_headers = [public_headers, kernel_headers, include_directories('.')]
private_arguments = [
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-DSTENCIL_VERSION="@0@"'.format(meson.project_version()),
]

version_script = '-Wl,--version-script=' + meson.current_source_dir() / 'libstencil.map'

library_settings = {
  'sources': [sources, kernel_files],
  'include_directories': private_headers,
  'c_args': private_arguments + cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wformat=2'),
  'dependencies': [libm, threads, opencl],
  'gnu_symbol_visibility': 'hidden',
  'link_args': cc.get_supported_link_arguments(version_script),
  'link_depends': files('libstencil.map'),
}

if not get_option('python')
  libstencil = library('stencil', version: '1.0.0', soversion: 1, install: true, kwargs: library_settings)
  libstencil_dep = declare_dependency(link_with: libstencil, include_directories: public_headers)
  meson.override_dependency('libstencil', libstencil_dep)

  install_subdir('../include/stencil', install_dir: get_option('includedir'))
  import('pkgconfig').generate(
    libstencil,
    name: 'libstencil',
    filebase: 'libstencil',
    description: 'Grid simulations on any OpenCL device',
  )
endif
