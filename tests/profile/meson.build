suites += {
  'stacks': files('test_stacks.c', '../../agent/profile/stacks.c'),
  'counters': files('test_counters.c', '../../agent/os/counters.c'),
}
