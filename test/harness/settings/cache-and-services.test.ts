import { expect, test } from 'vitest';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { folderWith, leastSettings } from '../tasks/reading.ts';

const read = (more: string) => readSettings(folderWith({ 'nightjar.yaml': leastSettings + more }));
const cache = (paths: string, key = 'lock'): string => `setup: x\ncache: { paths: [${paths}], key: [${key}] }`;
const services = 'services: { db: { image: pg, env: { PORT: 5432, a.b: "" }, ready: ping } }';

test('cached paths are globs in the checkout or under ~', () => {
  expect(read(cache('./node_modules/, ~/.cache/pip, "packages/*/node_modules"', '"**/package.json"')).cache).toEqual({
    paths: ['node_modules', '~/.cache/pip', 'packages/*/node_modules'],
    key: ['**/package.json'],
  });
});

test("a service's variables are text, and it has two minutes to get ready", () => {
  expect(read(`sandbox: { image: x, ${services} }`).sandbox.services).toEqual({
    db: { image: 'pg', env: { PORT: '5432', 'a.b': '' }, ready: 'ping', ready_time: 120_000 },
  });
  expect(read(`sandbox: { image: x, docker_network: host, network: none, ${services} }`).sandbox.kind).toBe('docker');
});

test.each([
  ...['/opt/deps', '.', '"~/"', '~user/x', '"**"', '.git/hooks'].map((path) => [cache(path), 'a part of the checkout']),
  [cache('../deps'), 'no `!` or `..`'],
  [cache(''), '`cache.paths` is empty'],
  [cache('deps', ''), '`cache.key` is empty'],
  [cache('deps', '~/.npmrc'), 'files of the repository'],
  ['cache: { paths: deps, key: lock }', 'Add a `setup`'],
  [`sandbox: { ${services} }`, '`sandbox.services` applies only to Docker'],
  [`sandbox: { image: x, docker_network: host, network: limited, ${services} }`, 'need a localhost for each sandbox'],
  ['sandbox: { image: x, services: { db: { image: pg } } }', '`sandbox.services.db.ready` is missing'],
])('%s is refused', (written, message) => {
  expect(() => read(written)).toThrow(message);
});

test.each([
  ['sandbox: { kind: bubblewrap }', true],
  ['sandbox: { image: x }', true],
  ['sandbox: { kind: bubblewrap }\ncache: false', false],
  ['sandbox: { kind: none }', false],
  ['sandbox: { kind: bubblewrap, network: all }', false],
  ['sandbox: { kind: bubblewrap, ports: [5432] }', false],
  [`sandbox: { image: x, ${services} }`, false],
])('setup is cached by default where it can make only files: %s', (written, isCached) => {
  expect(read(`setup: x\n${written}`).cache !== undefined).toBe(isCached);
});
