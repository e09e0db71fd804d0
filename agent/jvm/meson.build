agent_sources += files('classfile.c', 'environment.c', 'hotspot.c', 'loaders.c',
  'method_traits.c', 'methods.c', 'patches.c', 'text.c', 'thread_names.c', 'threads.c')
