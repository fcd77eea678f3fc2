# A small cluster of a fixed size. Every key is optional: see docs/spec.md.
queue: default
standbys: 1
supervisors:
  count: 2
  memory: 4GiB
  vcores: 4
storm:
  topology.message.timeout.secs: 60
