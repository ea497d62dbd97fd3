embed = find_program('embed.py')

kernel_files = custom_target(
  input: files(
    'dialect.cl',
    'tables.h',
    'engine/differences.cl',
    'engine/mirror.cl',
    'engine/points.cl',
    'engine/state.cl',
    'engine/update.cl',
    'ops/ghosts.cl',
    'ops/reduce.cl',
    'ops/sparse.cl',
    'schedule/pointwise.cl',
    'schedule/wavefront.cl',
    'schedule/wavefront_sweep.cl',
    'schedule/wavefront_tile.cl',
    'storage/buffer.cl',
    'update/heat.cl',
    'update/heat_source.cl',
    'update/wave.cl',
    'update/wave_layer.cl',
    'update/wave_rest.cl',
    'update/wave_source.cl',
  ),
  output: ['kernel_files.c', 'kernel_files.h'],
  command: [embed, '@OUTPUT@', '@INPUT@'],
)

kernel_headers = include_directories('.')
