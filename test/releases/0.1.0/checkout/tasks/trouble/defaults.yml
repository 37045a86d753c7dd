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
