# yaml-language-server: $schema=../.nightjar/task.schema.json
spec: |
  Create next.txt.
test: test -e next.txt
needs:
  - resumes
