spec: |
  Create every-key.txt.

  The check in checks/old.sh is of no use any more.
title: Use every key
test: sh checks/given.sh
land: direct
closes: 7
needs: [escalates]
priority: 1
given:
  - checks/given.sh
  - { from: drafts/cases.txt, to: checks/cases.txt }
hidden:
  files: [{ from: drafts/hidden.sh, to: checks/hidden.sh }]
  test: sh checks/hidden.sh
may_change: [checks/old.sh]
test_may_pass: true
fixes_suite: true
agent: two
hold: false
limits:
  failures: 2
  faults: 2
  repairs: 0
  agent_time: 2h
  idle_time: 5m
  check_time: 90s
  attempt_tokens: 1000
  attempt_cost: 0.5
