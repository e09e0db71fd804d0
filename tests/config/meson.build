suites += {
  'config': [files('test_config.c'), config_sources],
  'config_errors': [files('test_errors.c'), config_sources],
  'config_files': [files('test_files.c'), config_sources],
  'config_properties': [files('test_properties.c', 'invariants.c'), config_sources],
}
