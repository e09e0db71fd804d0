# The threaded parts that link without a JVM. scripts/soak also runs these under ThreadSanitizer.
foreach name, sources : {
    'fuse': files('../../agent/os/alarm.c', '../../agent/os/fuse.c'),
    'queue': files('../../agent/warden/queue.c'),
    'events': [files('../../agent/warden/events.c'), budget_sources, config_sources, report_shared_sources],
  }
  test(name, executable('test_' + name, 'test_' + name + '.c', '../main.c', sources,
      '../../agent/os/clock.c', '../../agent/os/scheduler.c',
      include_directories: [headers, include_directories('..')],
      dependencies: [check, jdk_headers, dependency('threads')]),
    suite: 'threading', timeout: 120)
endforeach
