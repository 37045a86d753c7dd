import { expect, test } from 'vitest';
import { askedFor, writtenByAgent } from '../../../../workers/checks/guards/left-out.ts';
import { Request } from '../../../../workers/checks/guards/request.ts';

const many = Array.from({ length: 60 }, (_, at) => `vendor/p${at}.php`);

test.for([
  ['a file in an ignored folder', ['lib/pad.js'], 'there', '', 'told'],
  ['the same, named', ['lib/pad.js'], 'there', 'Add lib/pad.js.', 'held'],
  ['the same, in a named folder', ['lib/pad.js'], 'there', 'Put it in lib/.', 'held'],
  ['a named script in a folder that builds use too', ['build/deploy.sh'], 'there', 'Add build/deploy.sh.', 'held'],
  ['a named file that was deleted again', ['seed.sql'], 'gone', 'Add seed.sql.', 'held'],
  ['an unnamed one', ['seed.sql'], 'gone', '', 'neither'],
  ['what the tests write', ['app.db'], 'rewritten', 'Store it in app.db.', 'neither'],
  ['compiled files', ['lib/slug.js', 'lib/slug.d.ts', 'lib/chunk-1.js'], 'there', '', 'neither'],
  ['a named file that was built', ['dist/slug.js'], 'there', 'dist/slug.js crashes.', 'neither'],
  ['installed packages', many, 'there', '', 'neither'],
] as const)('%s', ([, paths, now, spec, expected]) => {
  const request = new Request(spec);
  const all = paths.map((path) => ({ path, why: 'ignored' as const, place: path.split('/')[0], now }));
  const own = writtenByAgent(all, ['src/slug.ts'], request).map(({ path }) => path);
  expect(askedFor(own, request).length > 0 ? 'held' : own.length > 0 ? 'told' : 'neither').toBe(expected);
});
