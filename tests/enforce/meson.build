suites += {'unwind': files('test_unwind.c', '../../agent/enforce/unwind.c')}
