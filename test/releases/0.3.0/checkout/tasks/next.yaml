# yaml-language-server: $schema=../.nightjar/task.schema
# yamllint disable
spec: |
  Create next.txt.
test: test -e next.txt
needs:
  - resumes
