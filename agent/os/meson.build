agent_sources += files('alarm.c', 'clock.c', 'counters.c', 'fuse.c', 'procfs.c', 'scheduler.c')
