check = dependency('check', required: get_option('tests'))
if not check.found()
  subdir_done()
endif

# One folder a module. Each adds its suites, as name: sources.
suites = {}
subdir('config')
subdir('report')
subdir('budget')
subdir('profile')
subdir('jvm')
subdir('enforce')
subdir('cli')
subdir('threading')

foreach name, sources : suites
  test(name, executable('test_' + name, sources, 'main.c',
    include_directories: [headers, include_directories('.')], dependencies: [check, jdk_headers]), timeout: 120)
endforeach
