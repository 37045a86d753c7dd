# A new feature. The spec names the file, the function and the edge case, since nobody is awake to be asked.
spec: |
  Estimate how long a post takes to read.

  Export readingTime(text) from a new src/reading-time.js. It returns whole minutes, at 200 words a minute.
  A minute that is begun counts in full, so only a text without words takes 0.
test: node --test test/reading-time.test.js
given:
  - { from: tasks/tests/reading-time.test.js, to: test/reading-time.test.js }

# A task can set its own limits. One this small should not need the default 45 minutes.
limits: { agent_time: 10m }
