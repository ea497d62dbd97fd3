libpng = dependency('libpng', version: '>=1.6', required: get_option('examples'))
if libpng.found()
  foreach name : ['heat', 'shot', 'gray_scott', 'migration', 'sphere']
    executable(name, name + '.c', dependencies: [libstencil_dep, libpng, libm])
  endforeach
endif
