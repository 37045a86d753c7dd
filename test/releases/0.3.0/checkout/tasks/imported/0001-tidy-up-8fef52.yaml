# yaml-language-server: $schema=../../.nightjar/task.schema
# yamllint disable
# Imported from TODO.md (8fef52075156f565 8fef52075156f565 390bf278a6a9253b). Once you edit this file, import leaves it alone.
spec: |
  Tidy up
id: tidy-up-8fef52
