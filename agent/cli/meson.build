if get_option('command').disabled()
  subdir_done()
endif
subdir('view')
if not view_found
  subdir_done()
endif

# The command finds the agent relative to itself, so that an installed prefix can be moved.
bin_parts = (get_option('prefix') / get_option('bindir')).split('/')
lib_parts = (get_option('prefix') / get_option('libdir')).split('/')
common_count = 0
upward = []
foreach part : bin_parts
  if upward.length() == 0 and part == lib_parts.get(common_count, '/')
    common_count += 1
  else
    upward += '..'
  endif
endforeach
libdir_from_bindir = '/'.join(['.'] + upward)
foreach i : range(common_count, lib_parts.length())
  libdir_from_bindir = libdir_from_bindir / lib_parts[i]
endforeach

executable('cpuwarden',
  'attach.c', 'attach_target.c', 'check.c', 'command.c', 'main.c', 'run.c',
  config_sources, view_sources,
  dependencies: view_dependencies,
  c_args: '-DLIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
  include_directories: headers,
  install: true,
  install_tag: 'command')
install_man(configure_file(input: 'cpuwarden.1.in', output: 'cpuwarden.1',
  configuration: {'VERSION': meson.project_version()}))
install_subdir(meson.project_source_root() / 'docs', strip_directory: true,
  install_dir: get_option('datadir') / 'doc/cpuwarden', install_tag: 'doc')
