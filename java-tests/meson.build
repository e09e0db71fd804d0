# Built on request, by scripts/bench.
shared_module('empty_agent', 'bench/empty_agent.c', dependencies: jdk_headers,
  build_by_default: false)
