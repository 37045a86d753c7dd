# yaml-language-server: $schema=../.nightjar/task.schema
# yamllint disable
spec: |
  Create unlucky.txt.
test: test -e unlucky.txt
