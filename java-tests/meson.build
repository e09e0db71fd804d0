# Built on request, by scripts/bench and scripts/soak.
shared_module('empty_agent', 'bench/empty_agent.c', dependencies: jdk_headers,
  build_by_default: false)
foreach name, source : {'agent_heap': 'soak/agent_heap.c', 'no_perf': 'soak/no_perf.c',
                        'bad_disk': 'shims/bad_disk.c', 'slow_perf': 'shims/slow_perf.c'}
  shared_module(name, source, c_args: ['-fno-builtin', '-fvisibility=default'],
    dependencies: cc.find_library('dl', required: false), build_by_default: false)
endforeach
