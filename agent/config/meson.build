config_sources = files('config.c', 'counter_names.c', 'format.c', 'items.c', 'keys.c', 'quantity.c',
  'source.c', 'values.c', 'words.c')
