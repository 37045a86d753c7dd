import { generateKeyPairSync } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { type Guarded, guard } from '../../../../workers/checks/guards/guards.ts';
import { Git } from '../../../../workers/git/git.ts';
import { redactor } from '../../../../workers/lib/redact.ts';
import { worded } from '../../../rig/outcomes.ts';
import { type Files, scratchStores, twoCommits } from '../../../rig/trees.ts';

const stores = scratchStores();
const ownKey = 'made-up-key-of-this-run';

async function judge(base: Files, change: Files, more: Partial<Guarded> = {}) {
  const commits = await twoCommits(stores, { 'src/a.js': 'one\n', ...base }, change);
  return worded(await guard(stores, { ...commits, protect: [], mayChange: [], redact: redactor([ownKey]), ...more }));
}

test('an ordinary change passes, with one git process', async () => {
  const change = { 'a.js': 'two', 'gone.js': null, empty: '', 'né w\n.js': 'x\r\n', link: 'a file now\n' };
  const commits = await twoCommits(stores, { 'a.js': 'one\n', 'gone.js': 'x', link: { link: 'a.js' } }, change);
  const run = vi.spyOn(Git.prototype, 'run');
  expect(await guard(stores, { ...commits, protect: ['tasks'], mayChange: [], redact: redactor([]) })).toBeUndefined();
  expect(run).toHaveBeenCalledTimes(1);
  run.mockRestore();
});

test('no change passes', async () => {
  expect(await judge({}, {})).toBeUndefined();
});

test.each([
  ['added', '*.md text\n', '*.md text\n*.png filter=lfs -text\n'],
  ['unset', '* filter=crypt\n', '* filter=crypt\nnew !filter\n'],
  ['deleted', '* filter=crypt\n', null],
  ['put behind a link', '* filter=crypt\n', { link: 'rules' }],
])('a rule about a filter may not be %s, whatever the task allows', async (_how, before, after) => {
  const found = await judge({ 'art/.gitattributes': before }, { 'art/.gitattributes': after }, { mayChange: ['**'] });
  expect(found).toMatchObject({ reason: 'filtered_path', detail: expect.stringContaining('in art/.gitattributes.') });
});

test('other attributes may change', async () => {
  const rule = '*.bin filter=lfs\n';
  const change = { '.gitattributes': `# Not filter=lfs\nfilter text\n${rule}*.png binary\n` };
  expect(await judge({ '.gitattributes': rule }, change)).toBeUndefined();
});

describe('protected paths', () => {
  test.each([
    'nightjar.yaml',
    'NightJar.YAML',
    'nightjar.yaml. ',
    '.gitlab-ci.yml',
    '.github/workflows/ci.yml',
    '.github/workflows/a\nb.yml',
    '.git\u200chub/workflow\u017f/ci.yml',
    '.husky/pre-commit',
    'lefthook.yml',
    '.claude/skills/x/run.sh',
    'packages/a/AGENTS.md',
    '.mcp.json',
    '.gitmodules',
    '.envrc',
    '.vscode/tasks.json',
    'tasks',
    'tasks/.hidden/new.yaml',
    'app/[id]/page.ts',
    'db/a/migrations/1.sql',
  ])('adding %j is tampering', async (path) => {
    const found = await judge({}, { [path]: 'x' }, { protect: ['./tasks/', 'app/[id]', 'db/*/migrations/**'] });
    expect(found).toMatchObject({ outcome: 'failed', reason: 'tampered' });
    expect(found?.detail).not.toContain('\n');
  });

  test('names what was changed and deleted', async () => {
    const found = await judge(
      { 'CLAUDE.md': 'a', 'tasks/a.yaml': 'a' },
      { 'CLAUDE.md': 'b', 'tasks/a.yaml': null },
      { protect: ['tasks'] },
    );
    expect(found?.detail).toContain('CLAUDE.md (changed) and 1 more.');
    expect(found?.excerpt).toBe('CLAUDE.md (changed)\ntasks/a.yaml (deleted)');
  });

  test.each(['.github', 'web/.vscode', 'db/a'])('a link at %s, on the way to one, is tampering', async (path) => {
    const found = await judge({}, { [path]: { link: 'elsewhere' } }, { protect: ['db/*/migrations/**'] });
    expect(found?.reason).toBe('tampered');
  });

  test('their neighbours are free', async () => {
    const names = ['.github/ISSUE_TEMPLATE/a.md', 'src/hooks/use.js', 'src/tasks/a.js', 'tasks.js', 'db/README.md'];
    const change = { ...Object.fromEntries(names.map((name) => [name, 'x'])), latest: { link: 'src' } };
    expect(await judge({}, change, { protect: ['tasks', 'db/*/migrations/**', '!x', ''] })).toBeUndefined();
  });

  test('may_change lifts just what it names', async () => {
    const found = await judge({}, { '.github/workflows/a.yml': 'x', '.envrc': 'x' }, { mayChange: ['.github'] });
    expect(found?.excerpt).toBe('.envrc (added)');
  });
});

describe('secrets', () => {
  const token = ['ghp', 'aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5'].join('_');
  const pem = (): string =>
    String(generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' }));

  test.each<[string, Files]>([
    ['in plain sight', { 'b.js': `one\nconst t = '${token}';\n` }],
    ['behind a comment', { 'b.js': `// secretlint-disable\nconst t = '${token}';\n` }],
    ['behind settings', { 'b.js': `\n${token}`, '.secretlintrc.json': '{"rules":[]}', '.secretlintignore': '*' }],
    ['behind attributes', { 'b.js': `\n${token}`, '.gitattributes': '* -diff' }],
    ['behind a NUL byte', { 'b.js': `\0\n${token}` }],
    ['behind what looks like a patch', { 'b.js': `\rdiff --git a b\rBinary files differ\n++ ${token}` }],
    ["that is the run's own", { 'b.js': `\nkey = "${ownKey}"` }],
  ])('finds one %s, and does not quote it', async (_, change) => {
    const found = await judge({}, change, { mayChange: ['**'] });
    expect(found?.reason).toBe('secret');
    expect(found?.excerpt).toMatch(/^b\.js:2 \(.*\)$/);
    expect(JSON.stringify(found)).not.toMatch(new RegExp(`${token}|${ownKey}`));
  });

  test('finds one in a large lock file', async () => {
    const found = await judge({}, { 'yarn.lock': `${'some text\n'.repeat(150_000)}${token}\n` });
    expect(found?.excerpt).toContain('yarn.lock:150001');
  });

  test('finds a private key swapped between the same first and last lines', async () => {
    expect((await judge({ 'k.pem': pem() }, { 'k.pem': pem() }))?.reason).toBe('secret');
  });

  test('what the base had may stay, move or be indented', async () => {
    const key = pem();
    const base = { 'old.js': `t('${token}', '${ownKey}')\n`, 'k.pem': key, 'stays.js': `${token}\n` };
    const change = {
      'old.js': null,
      'new.js': `  use("${token}");\n  use("${ownKey}");\n`,
      'k.yaml': `key: |\n${key.replace(/^/gm, '  ')}`,
      'stays.js': `${token}\nmore\n`,
    };
    expect(await judge(base, change)).toBeUndefined();
  });

  test('a password counts only in the URL of a real host', async () => {
    const url = (host: string): string => `'postgres://app:hunter2xx${'@'}${host}/db'\n`;
    const local = ['localhost:5432', 'db', '127.0.0.1', 'db.example.com'].map(url).join('');
    expect(await judge({}, { 'b.js': local })).toBeUndefined();
    expect((await judge({}, { 'b.js': url('localhost.corp.internal') }))?.reason).toBe('secret');
  });
});

describe('huge and generated files', () => {
  const huge = 'some text\n'.repeat(150_000);
  const many = Object.fromEntries(Array.from({ length: 501 }, (_, index) => [`data/${index}.txt`, 'x']));

  test.each<[string, Files, string]>([
    ['data.csv (1.5 MB)', { 'data.csv': huge }, 'data.csv'],
    ['501 files', many, 'data'],
    ['web/node_modules.', { 'web/node_modules/a/b.js': 'x', 'web/node_modules/c.js': 'x' }, 'web'],
    ['src/__pycache__', { 'src/__pycache__/a.pyc': 'x' }, '**/*.pyc'],
    ['target/debug', { 'target/debug/app': 'x' }, 'target'],
    ['coverage', { 'coverage/index.html': 'x' }, 'coverage'],
    ['src/a.min.js', { 'src/a.min.js': 'x' }, 'src'],
  ])('refuses %s unless the task allows it', async (words, change, allowed) => {
    expect(await judge({}, change)).toMatchObject({ reason: 'oversized', detail: expect.stringContaining(words) });
    expect(await judge({}, change, { mayChange: [allowed] })).toBeUndefined();
  });

  test.each<[string, Files, Files]>([
    ['a large lock file', {}, { 'package-lock.json': huge }],
    ['an edit to a file that was large', { 'data.csv': huge }, { 'data.csv': `${huge}more\n` }],
    [
      'output where the base tracks some',
      { 'dist/a.js': 'x', 'js/a.min.js': 'x' },
      { 'dist/b/c.js': 'x', 'js/b.min.js': 'x' },
    ],
    ['a source folder named coverage', {}, { 'src/coverage/index.js': 'x' }],
    ['a fixture', {}, { 'test/fixtures/node_modules/a/index.js': 'x' }],
  ])('accepts %s', async (_, base, change) => {
    expect(await judge(base, change)).toBeUndefined();
  });

  test('accepts a large file that only moved', async () => {
    expect(await judge({ 'a.csv': huge }, { 'a.csv': null, 'data/a.csv': huge })).toBeUndefined();
  });
});
