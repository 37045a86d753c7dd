import { expect, test } from 'vitest';
import { clashesAmong } from '../../../workers/checks/numbered-files.ts';

test.each([
  ['db/002_a.sql', 'db/002_b.sql'],
  ['db/0002_a.py', 'db/2_b.py'],
  ['db/002_users.up.sql', 'db/002_users_email.up.sql'],
  ['db/V2_1__a.sql', 'db/V2_1__b.sql'],
  ['db/20270101120000_a.rb', 'db/20270101120000_b.rb'],
  ['db/0002_a/up.sql', 'db/0002_b/up.sql'],
  ['adr/adr-007-queues.md', 'adr/ADR-007-caches.md'],
  ['src/m0002_a.rs', 'src/m0002_b.rs'],
])('%s takes the number of %s', (path, other) => {
  expect(clashesAmong([path], [other], [])).toEqual([{ path, other }]);
});

test.each([
  ['db/003_a.sql', 'db/002_b.sql'],
  ['one/002_a.sql', 'two/002_b.sql'],
  ['db/002_a.down.sql', 'db/002_a.up.sql'],
  ['db/002_a_test.go', 'db/002_a.go'],
  ['db/V2_1__a.sql', 'db/V2_2__b.sql'],
  ['db/0002_a/down.sql', 'db/0002_a/up.sql'],
  ['posts/2027-01-01-a.md', 'posts/2027-01-01-b.md'],
  ['src/utf8-decode.js', 'src/utf8-encode.js'],
  ['src/v2-client.js', 'src/v2-server.js'],
  ['src/2fa-setup.js', 'src/2fa-check.js'],
  ['news/123.feature.md', 'news/123.bugfix.md'],
])('%s may stand beside %s', (path, other) => {
  expect(clashesAmong([path], [other], [])).toEqual([]);
});

test('a folder that shares its numbers as a rule is left alone, and one slip is no rule', () => {
  const clashes = (settled: string[]): number => clashesAmong(['30-new'], ['30-other'], settled).length;
  expect(clashes(['10-a', '10-b', '20-c', '20-d'])).toBe(0);
  expect(clashes(['30-a', '30-b'])).toBe(0);
  expect(clashes(['10-a', '10-b', '20-c'])).toBe(1);
});
