executable('big_run', 'big_run.c', report_sources, config_sources, include_directories: headers,
  build_by_default: false)

if get_variable('view_found', false)
  view_test_sources = [view_reader_sources, report_sources, config_sources, report_fixture]
  foreach name : ['table_reader', 'views']
    test(name, executable('test_' + name, 'test_' + name + '.c', view_test_sources, '../main.c',
      include_directories: [headers, include_directories('..')],
      dependencies: [check, view_dependencies]), timeout: 120)
  endforeach
endif
