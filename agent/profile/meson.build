agent_sources += files('sampler.c', 'stacks.c')
