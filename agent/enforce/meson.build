agent_sources += files('error.c', 'pause.c', 'stop.c', 'stop_outside.c', 'stop_step.c',
  'survey.c', 'unwind.c', 'victim.c')
