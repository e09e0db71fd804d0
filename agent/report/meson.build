# What the command shares with the agent.
report_shared_sources = files('columns.c', 'display.c', 'pool_name.c', 'rows.c', 'tally.c')
report_sources = report_shared_sources + files('disk.c', 'prometheus.c', 'ranking.c', 'report.c',
  'run_files.c', 'run_folder.c', 'summary.c')
