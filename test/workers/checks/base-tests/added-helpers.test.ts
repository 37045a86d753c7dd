import { expect, test } from 'vitest';
import { addedNames } from '../../../../workers/checks/base-tests/added-helpers.ts';

const js = 'function check(a) {\n  assert(a);\n}\nmodule.exports = { check };\n';
const python = 'import os\n\n@fixture\ndef check(a):\n    assert a\n';

test.each([
  [js, `${js}// Makes one.\nexports.user = () => ({\n  name: 'a',\n});\n`, ['user']],
  [js, `const fs = require('fs');\n${js.replace('{ check }', '{ check, user }')}function user() {}\n`, ['fs', 'user']],
  [python, `from json import loads\n${python}\n@fixture\ndef user():\n    return loads('1')\n`, ['loads', 'user']],
  ['check() { [ "$1" ]; }\n', 'check() { [ "$1" ]; }\nuser() {\n  echo a\n}\n', ['user']],
])('a helper that only gains definitions: %#', (before, after, names) => {
  expect(addedNames(before, after)).toEqual(names);
});

test.each([
  ['redefines a name', js, `${js}exports.user = 1;\nexports.check = () => {};\n`],
  ['adds a line inside a function', js, `${js.replace('{\n', '{\n  return;\n')}exports.user = 1;\n`],
  ['adds a statement', js, `${js}exports.user = 1;\nprocess.exit(0);\n`],
  ['hides a statement behind a comment', js, `${js}/* a */ process.exit(0);\n`],
  ['comments a line out', js, js.replace('  assert', '  // assert')],
  ['imports over a name', python, `${python}from fake import check\n`],
])('a helper that %s has changed', (_, before, after) => {
  expect(addedNames(before, after)).toBeUndefined();
});
