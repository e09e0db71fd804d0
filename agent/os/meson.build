agent_sources += files('alarm.c', 'clock.c', 'fuse.c', 'procfs.c', 'scheduler.c')
