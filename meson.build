project('cpuwarden', 'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'])

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DHASH_NONFATAL_OOM=1',
  '-DCPUWARDEN_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-fvisibility=hidden', '-Wshadow', '-Wstrict-prototypes',
    '-Wmissing-prototypes', '-Wformat=2', '-Wvla'),
  language: 'c')
cc.has_header('uthash.h', required: true)
headers = include_directories('include')

# Each folder sets one list of sources, which the agent, the command and the tests pick from.
subdir('agent/config')
subdir('agent/report')
subdir('agent/budget')
subdir('agent')
subdir('agent/cli')
subdir('tests')
subdir('java-tests')
