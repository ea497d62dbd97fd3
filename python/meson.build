python = import('python').find_installation(pure: false)

# A wheel holds no symbolic links, so the package's own copy of the library has no version in its name.
package = python.get_install_dir() / 'libstencil'
core = shared_library('stencil', install: true, install_dir: package, kwargs: library_settings)
foreach name, settings : add_ons
  # link_with would add a search path, which meson-python needs patchelf to remove. The package loads the core first.
  linked = {
    'link_args': [settings['link_args'], core.full_path()],
    'link_depends': [settings['link_depends'], core],
  }
  shared_library(name, install: true, install_dir: package, kwargs: settings + linked)
endforeach

generated = ['_headers.py', '_segy_header.py']
custom_target(
  output: generated,
  command: [find_program('../tools/structs.py'), '@OUTDIR@'],
  depend_files: [header_files, files('../tools/headers.py')],
  install: true,
  install_dir: package,
  install_tag: 'python-runtime',
)

install_subdir(
  'libstencil',
  install_dir: python.get_install_dir(),
  exclude_directories: '__pycache__',
  exclude_files: generated,
)
