# A spec is enough. With no `test`, another agent writes the tests first, and the change waits for your approval.
spec: |
  Export excerpt(text, words) from a new src/excerpt.js: the first words, then "…" if any were left out.
