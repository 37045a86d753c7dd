// nightjar's files lie in the user's checkout, where the project's own formatters and linters come across them.
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';
import { quietPort } from '../rig/ports.ts';
import { doubling, draftFor, libFiles, writing } from '../rig/writer.ts';

const bin = (name: string) => fileURLToPath(new URL(`../../node_modules/.bin/${name}`, import.meta.url));
const usual = { 'package.json': '{\n  "scripts": {\n    "test": "node --test"\n  }\n}\n' };

test.for([
  ['their defaults', {}],
  [
    'a style of their own',
    {
      '.prettierrc': '{ "singleQuote": true, "tabWidth": 4 }\n',
      'biome.json': '{ "formatter": { "indentWidth": 4, "lineWidth": 40 } }',
    },
  ],
])('after init, add, a night and report, Prettier and Biome with %s find nothing of ours', async ([, styles]) => {
  const repo = repository({ files: { ...usual, ...styles, ...libFiles } });
  const commands = [
    `${bin('prettier')} --check .`,
    `${bin('biome')} check --colors=off --max-diagnostics=none --reporter=github .`,
  ];
  const complaints = async () => (await repo.shell(commands.join('; '))).all.match(/.*(nightjar|tasks\/|logs\/).*/g);

  await repo.shell('rm nightjar.yaml; nightjar init --no-trial');
  const spec = `Export twice(n) from lib.js: "it's doubled". ${'A long sentence. '.repeat(10)}\n\n* one\n*  two`;
  await repo.nightjar('add', 'twice', '--spec', spec);
  await repo.nightjar('add', 'fails', '--spec', 'Fail.', '--test', ': "quoted" && false');
  expect(await complaints()).toBeNull();

  const agents = { worker: { command: doubling }, writer: { command: writing(draftFor('twice')), weight: 0 } };
  const notify = { webhook: `\${HOOK}` };
  // Nothing listens, so the summary stays in the outbox.
  repo.env.HOOK = `http://127.0.0.1:${await quietPort()}/`;
  repo.configure({
    suite: 'node --test test/*.test.js',
    agents,
    roles: { write_tests: 'writer' },
    limits: { failures: 1, repairs: 0 },
    notify,
  });
  await repo.night();
  expect(repo.story).toEqual(['fails failed/test_failed', 'twice proposed/unapproved']);
  await repo.shell('nightjar report; rm nightjar.yaml');
  expect(await complaints()).toBeNull();

  repo.write({ 'logs/plain.json': '{"a":1}' });
  expect(await complaints()).toEqual([
    expect.stringMatching(/warn.*plain\.json/),
    expect.stringMatching(/::error.*plain\.json/),
  ]);
});
