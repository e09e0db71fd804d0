classfile_sources = files('bytecode.c', 'class_pool.c', 'classfile.c', 'code_shift.c')
agent_sources += classfile_sources + files('environment.c', 'hotspot.c', 'hotspot_classes.c',
  'loaders.c', 'method_traits.c', 'methods.c', 'patches.c', 'text.c', 'thread_names.c',
  'threads.c', 'tripwire.c')
