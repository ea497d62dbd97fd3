libpng = dependency('libpng', version: '>=1.6', required: get_option('examples'))
if libpng.found()
  foreach name : ['heat', 'shot', 'gray_scott', 'migration', 'sphere']
    executable(name, name + '.c', dependencies: [libstencil_dep, libpng, libm])
  endforeach

  window = [dependency('glfw3', required: get_option('viewer')), dependency('gl', required: get_option('viewer'))]
  if window[0].found() and window[1].found()
    executable('viewer', 'viewer.c', dependencies: [libstencil_dep, libpng, libm, window])
  endif
endif
