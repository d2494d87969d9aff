version: 1
features: [found.feature, builtin/contract.feature]
known-failures: known-failures.txt
guarantee: exactly-once
settle: 2s
report: [junit:ens.xml]
backlog: 5000
back-off: 100ms-2s
faults:
  - {kind: throttled, chance: 0.05, wait: 2s}
