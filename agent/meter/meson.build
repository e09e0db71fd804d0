agent_sources += files('gc.c', 'ledger.c', 'native_names.c', 'poll.c', 'registry.c', 'rows.c',
  'virtual.c')
