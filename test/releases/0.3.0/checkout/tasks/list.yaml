- id: escalates
  spec: Create escalates.txt.
  test: test -e escalates.txt
- id: outage
  spec: Create outage.txt.
  test: test -e outage.txt
- id: killed
  spec: Create killed.txt.
  test: test -e killed.txt
- id: cites
  spec: Create cites.txt.
  test: test -e cites.txt
- id: doubted
  spec: Create doubted.txt.
  test: test -e doubted.txt
- id: taken-back
  spec: Create taken-back.txt.
  test: test -e taken-back.txt
- id: by-model
  spec: Create by-model.txt.
  test: test -e by-model.txt
  agent: model
- id: too-large
  spec: Create too-large.txt.
  test: test -e too-large.txt
- id: drastic
  spec: Create drastic.txt and drastic.sql.
  test: test -e drastic.txt
- id: flaky
  spec: Create flaky.txt.
  test: test -e flaky.txt && echo >> "$STAGE/runs" && test $(wc -l <
    "$STAGE/runs") != 2
- id: drafted
  spec: Create drafted.txt.
- id: drafted-early
  spec: Create drafted-early.txt.
- id: unapproved
  spec: Create unapproved.txt.
- id: vague
  spec: Create vague.txt.
- id: on-unapproved
  spec: Create on-unapproved.txt.
  test: test -e on-unapproved.txt
  needs: unapproved
- id: chore
  kind: chore
  spec: Create chore.txt.
- id: mutated
  spec: Create mutated.txt.
  test: test -e mutated.txt
- id: more-tests
  kind: tests
  land: direct
  covers: src/size.js
  spec: Test isBig.
  test: sh checks/size.sh
- id: repeated
  spec: Create repeated.txt.
  test: test -e repeated.txt
  repeat: 2
- id: together-1
  spec: Create together-1.txt.
  test: test -e together-1.txt
  agent: two
- id: together-2
  spec: Create together-2.txt.
  test: test -e together-2.txt
  agent: two
- id: together-3
  spec: Create together-3.txt.
  test: test -e together-3.txt
  agent: two
- id: clashes-1
  spec: Create clashes-1.txt.
  test: test -e clashes-1.txt
  agent: two
- id: clashes-2
  spec: Create clashes-2.txt.
  test: test -e clashes-2.txt
  agent: two
- id: unconfirmed
  spec: Create unconfirmed.txt.
  test: test -e unconfirmed.txt
- id: defective
  spec: Create defective.txt.
  test: test -e defective.txt
- id: reaches-out
  spec: Create reaches-out.txt.
  test: test -e reaches-out.txt
- id: refused
  spec: Create refused.txt.
  test: test -e refused.txt
- id: unsteady
  spec: Create unsteady.txt.
  test: test -e unsteady.txt
- id: contest
  spec: Create contest.txt.
  test: test -e contest.txt
  candidates: 2
- id: in-steps
  spec: Create in-steps.txt.
  test: test -e in-steps.txt
  steps:
    - spec: Create in-steps-1.txt.
      test: test -e in-steps-1.txt
    - spec: Create in-steps.txt.
      test: test -e in-steps.txt
- id: resumes
  spec: Create resumes.txt.
  test: test -e resumes.txt
  steps:
    - spec: Create resumes-1.txt.
      test: test -e resumes-1.txt
    - spec: Create resumes.txt.
      test: test -e resumes.txt
