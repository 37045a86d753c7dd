// A project with a test writer. Its tasks have only a spec.
import { repository } from './night.ts';
import type { Story } from './scratch.ts';

export const hiddenWord = 'only-the-hidden-test-says-this';

/** A shell command that writes these files. */
export function writing(files: Record<string, string>) {
  return Object.entries(files)
    .map(
      ([path, text]) =>
        `mkdir -p "$(dirname "${path}")"; echo ${Buffer.from(text).toString('base64')} | base64 -d > "${path}"`,
    )
    .join('\n');
}

export function nodeTest(title: string, check: string) {
  return `const assert = require('node:assert');\nconst lib = require('../lib.js');\nrequire('node:test')('${title}', () => ${check});\n`;
}

/** Tests that `lib.NAME` doubles a number. */
export function draftFor(name: string, instead: Record<string, string> = {}) {
  const [visible, hidden] = [`test/${name}.test.js`, `test/${name}.hidden.test.js`];
  return {
    [visible]: nodeTest(`${name} of 2`, `assert.equal(lib.${name}(2), 4)`),
    [hidden]: nodeTest(hiddenWord, `assert.equal(lib.${name}(21), 42)`),
    '.nightjar-tests.yaml': `test: node --test ${visible}\ngiven: [${visible}]\nhidden: { files: [${hidden}], test: node --test ${hidden} }\ncases: ["${name}(2) is 4", "${name}(21) is 42"]\n`,
    ...instead,
  };
}

export const doubling = 'echo "exports.$NIGHTJAR_TASK = (n) => n * 2;" >> lib.js';
export const libFiles = {
  'lib.js': 'exports.one = () => 1;\n',
  'test/one.test.js': nodeTest('one', 'assert.equal(lib.one(), 1)'),
};

export function specOnly(id: string, more = {}) {
  return { id, spec: `Export ${id}(n) from lib.js. It doubles n.`, ...more };
}

export function withWriter(writer: string, { agent = doubling, settings, files, ...story }: Story = {}) {
  const agents = {
    scripted: { command: `test $NIGHTJAR_ROLE = implement || exit 9\n${agent}` },
    writer: { command: `test $NIGHTJAR_ROLE = write_tests || exit 9\n${writer}`, weight: 0 },
  };
  return repository({
    tasks: [specOnly('twice')],
    ...story,
    files: { ...libFiles, ...files },
    settings: { suite: 'node --test test/*.test.js', agents, roles: { write_tests: 'writer' }, ...settings },
  });
}
