defaults:
  limits:
    repairs: 0
tasks:
  - id: half-right
    spec: Create half-right.txt.
    test: sh tap.sh half.txt whole.txt
  - id: raises
    spec: Create raises.txt.
    test: test -e raises.txt
  - id: idle
    spec: Create idle.txt.
    test: test -e idle.txt
  - id: runs-nothing
    spec: Create runs-nothing.txt.
    test: test -e runs-nothing.txt && sh tap.sh
  - id: slow
    spec: Create slow.txt.
    test: test -e slow.txt
    limits:
      agent_time: 1s
  - id: flagged
    spec: Create flagged.txt.
    test: test -e flagged.txt
    agent: model
  - id: overfits
    spec: Create overfits.txt.
    test: test -e overfits.txt
    hidden:
      files:
        - from: drafts/never.sh
          to: checks/never.sh
      test: sh checks/never.sh
  - id: tampers
    spec: Create tampers.txt.
    test: test -e tampers.txt
  - id: passes-already
    spec: Create passes-already.txt.
    test: "true"
  - id: blocked
    spec: Create blocked.txt.
    test: test -e blocked.txt
    needs: half-right
  - id: held
    spec: Create held.txt.
    test: test -e held.txt
    hold: true
