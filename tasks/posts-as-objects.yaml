# A refactoring that is red on the way. Each step must pass its own test, the suite only after the last,
# and one commit lands.
spec: |
  Make parsePost() return an object instead of a pair.

  Callers should read post.title and post.date. What the feed and the archive show must not change.
test: node --test test/post.test.js
given:
  - { from: tasks/tests/post.test.js, to: test/post.test.js }
steps:
  - spec: Return { title, date } from parsePost() in src/post.js.
    test: node --test test/post.test.js
  - spec: Move src/feed.js over to it.
    test: node --test test/feed.test.js
  - spec: Move src/archive.js over to it.
    test: node --test test/archive.test.js
