# yaml-language-server: $schema=../.nightjar/task.schema.json
spec: |
  Create removes.txt.
test: rm -f "$STAGE/gone/gone.yaml"; test -e removes.txt
