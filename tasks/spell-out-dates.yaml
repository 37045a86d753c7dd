# As first written, this task has a mistake, on purpose: the spec puts the month first, and the test the day.
# No change can meet both, so the demo sets it aside, corrects the spec in its own copy, and queues it again.
spec: |
  Spell out the date in a post's byline.

  byline() in src/byline.js shows it as "2026-03-09".
  Write it month first, as "March 9, 2026".
  The result must not depend on the machine's time zone.
test: node --test test/spell-out-dates.test.js
given:
  - { from: tasks/tests/spell-out-dates.test.js, to: test/spell-out-dates.test.js }
