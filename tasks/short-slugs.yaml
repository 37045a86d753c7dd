# A task that builds on another.
spec: |
  Offer short slugs, without filler words.

  slugify(title, { short: true }) leaves out "a", "an", "and", "of" and "the". Keep these words in a JSON file, so that
  an editor can add to them. Without the option, slugs stay as they are.
test: node --test test/short-slugs.test.js
given:
  - { from: tasks/tests/short-slugs.test.js, to: test/short-slugs.test.js }

# Its test has a title with accents, so it starts only when that task has merged.
needs: [slugify-accents]
