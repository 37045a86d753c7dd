# The usual task: what is wrong, what is wanted, and a test that fails until it is so.
# The file's name is the task's id.
spec: |
  Turn accented letters into plain ones in slugs.

  slugify() in src/slugify.js drops them, so "Crème brûlée" becomes "cr-me-br-l-e". It should become "creme-brulee".
  Slugs of titles without accents must not change: they are in published URLs.
test: node --test test/slugify-accents.test.js

# A failing test would turn the suite red, so it waits outside test/ and lands with the change.
# The agent can read it, but cannot alter it.
given:
  - { from: tasks/tests/slugify-accents.test.js, to: test/slugify-accents.test.js }

# Higher goes first. The default is 0.
priority: 1
