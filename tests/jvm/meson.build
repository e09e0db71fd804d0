suites += {
  'classfile': files('test_classfile.c') + classfile_sources,
  'names': files('test_names.c', '../../agent/jvm/method_traits.c', '../../agent/jvm/text.c',
    '../../agent/jvm/thread_names.c'),
}
