import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '../../workers/lib/package.ts';
import { builtCli } from '../rig/scratch.ts';

/** A copy of the checkout, so that the demo leaves the real one's logs alone. */
function checkout() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'nj-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  for (const path of ['package.json', 'tasks', 'logs/README.md'])
    cpSync(join(packageRoot, path), join(dir, path), { recursive: true });
  cpSync(join(builtCli, '../../..'), join(dir, 'dist'), { recursive: true });
  symlinkSync(join(packageRoot, 'node_modules'), join(dir, 'node_modules'));
  for (const folder of ['home', 'tmp', 'logs/demo']) mkdirSync(join(dir, folder));

  const env = { PATH: process.env.PATH, HOME: join(dir, 'home'), TMPDIR: join(dir, 'tmp') };
  const options = { cwd: dir, env, extendEnv: false, reject: false };
  return {
    dir,
    read: (path: string) => readFileSync(join(dir, path), 'utf8'),
    write: (path: string, text: string) => writeFileSync(join(dir, path), text),
    demo: () => execa(process.execPath, ['dist/harness/cli/main.js', 'demo'], options),
  };
}

test('the demo plays two nights with a reply between them, and replaces only the logs of the demo before', async () => {
  const { dir, read, write, demo } = checkout();
  write('logs/demo/attempts.jsonl', 'An earlier demo\n');
  write('logs/attempts.jsonl', 'A real night\n');

  const { exitCode, stdout, stderr } = await demo();

  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
  const log = read('logs/demo/attempts.jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  // It is rebuilt whenever others have landed since, and that depends on who was quicker.
  const excerpt = log.filter(({ task }) => task === 'excerpt').map(({ reason, rounds }) => `${reason} ${rounds}`);
  expect(excerpt.join()).toMatch(/^(unapproved 1,(unapproved 0,)*){2}passed 0$/);
  expect(stdout.includes('excerpt: rebuilt')).toBe(excerpt.includes('unapproved 0'));
  const others = log.filter(({ task }) => task !== 'excerpt');
  expect(others.map(({ task, attempt, reason, rounds }) => `${task} #${attempt} ${reason} ${rounds}`).sort()).toEqual([
    'posts-as-objects #1 passed 3',
    'reading-time #1 passed 2',
    'short-slugs #1 passed 3',
    'slugify-accents #1 passed 1',
    'spell-out-dates #1 gave_up 2',
    'spell-out-dates #2 gave_up 2',
    'spell-out-dates #3 passed 1',
  ]);

  const repository = /^Repository +(.+)$/m.exec(stdout)?.[1] ?? '';
  const landed = await execa('git', ['-C', repository, 'rev-list', '--reverse', '--min-parents=1', 'main']);
  expect(landed.stdout.split('\n')).toEqual(
    log.filter(({ outcome }) => outcome === 'merged').map(({ commit }) => commit),
  );

  expect(stdout).toMatch(/\$ nightjar reply excerpt .*\$ nightjar run.*\$ nightjar approve excerpt/s);
  const onMain = async (path: string) => (await execa('git', ['-C', repository, 'show', `main:${path}`])).stdout;
  expect(await onMain('test/excerpt.test.js')).toContain('no comma before the dots');
  expect(await onMain('src/excerpt.js')).toContain('replace(/,$/');

  const sandbox = /kind: (\w+)/.exec(readFileSync(join(repository, 'nightjar.yaml'), 'utf8'))?.[1];
  expect(stdout).toMatch(new RegExp(`^Sandbox +${sandbox}`, 'm'));
  expect(stdout).toContain('The model is scripted');
  expect(stdout.match(/(?<=^│ )\d+ merged.*/gm)).toEqual(['4 merged, 1 set aside, 1 proposed', '1 merged, 1 proposed']);
  expect(stdout).toContain(' logs/demo/attempts.jsonl');
  const [, email] = /^```text\n(.*?)^```/ms.exec(readFileSync(join(packageRoot, 'docs/getting-started.md'), 'utf8'));
  for (const line of email.split('\n')) expect(stdout).toContain(line.replace(/\s*…$/, ''));

  expect(read('logs/attempts.jsonl')).toBe('A real night\n');
  expect(readdirSync(join(dir, 'home'))).toEqual([]);
});

test('it does not tell of a merge that did not happen', async () => {
  const { dir, write, demo } = checkout();
  write(
    'tasks/tests/slugify-accents.test.js',
    "import test from 'node:test';\ntest('passes with no change', () => {});\n",
  );

  const { exitCode, stdout, stderr } = await demo();

  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/Expected: slugify-accents merged.*\n.*Logged: +slugify-accents bad_task/);
  expect(stdout).not.toContain('merged as');
  expect(existsSync(join(dir, 'logs/demo/attempts.jsonl'))).toBe(false);
});
