configVersion: 1
concurrency:
  maxParallelSubagents: 3
planloom:
  agent: shell # runs each task's own sh blocks, so it needs no key
  verify: node --test # must pass before a task lands
