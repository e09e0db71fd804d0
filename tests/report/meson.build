report_fixture = files('fixture.c')
suites += {
  'rows': [files('test_rows.c'), report_shared_sources],
  'run_folder': [files('test_run_folder.c'), report_fixture, report_sources, config_sources],
  'summary': [files('test_summary.c'), report_fixture, report_sources, config_sources],
}
