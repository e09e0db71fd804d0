agent_sources += files('code_map.c', 'sampler.c', 'stacks.c', 'trace.c')
