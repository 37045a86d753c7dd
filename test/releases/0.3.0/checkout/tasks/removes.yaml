# yaml-language-server: $schema=../.nightjar/task.schema
# yamllint disable
spec: |
  Create removes.txt.
test: rm -f "$STAGE/gone/gone.yaml"; test -e removes.txt
