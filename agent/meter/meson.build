agent_sources += files('counts.c', 'gc.c', 'ledger.c', 'native_names.c', 'poll.c', 'registry.c',
  'roster.c', 'rows.c', 'virtual.c')
