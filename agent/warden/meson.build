agent_sources += files('accounts.c', 'enforcers.c', 'events.c', 'guests.c', 'lineage.c',
  'matching.c', 'membership.c', 'queue.c', 'reporter.c', 'restraint.c', 'review.c', 'rules.c', 'sampling.c',
  'scopes.c', 'sponsors.c', 'tasks.c', 'turns.c', 'warden.c')
