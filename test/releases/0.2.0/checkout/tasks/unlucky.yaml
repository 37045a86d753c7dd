# yaml-language-server: $schema=../.nightjar/task.schema.json
spec: |
  Create unlucky.txt.
test: test -e unlucky.txt
