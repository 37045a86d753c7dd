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
- id: flaky
  spec: Create flaky.txt.
  test: test -e flaky.txt && echo >> "$STAGE/runs" && test $(wc -l <
    "$STAGE/runs") != 2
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
