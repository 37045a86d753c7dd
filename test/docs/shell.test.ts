// Each page's shell commands are run in order, in a repository that has had one night with a scripted model.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, type TestContext, test } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { type ScriptedModel, startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { needsProgram } from '../rig/browser.ts';
import { editor } from '../rig/editor.ts';
import { repository, task } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import { Scratch } from '../rig/scratch.ts';
import { call } from '../rig/scripted-model.ts';
import { narrowPath } from '../rig/stand-ins.ts';
import { covered } from './elsewhere.ts';
import { blocks, commandsOf, pages, root } from './pages.ts';

/** The task that is set aside, and what `<task>` stands for. */
const stuck = 'reading-time';

/** Nothing else is on PATH, so a command that would install or fetch something fails instead. */
const programs = ['node', 'bash', 'grep', 'jq', 'openssl', 'sed', 'mkdir', 'dirname'];

/** The files that the manual has its reader write. Each names its path in its first line. */
const writtenFiles = Object.fromEntries(blocks('js').map(({ first, text }) => [first.replace('// ', ''), text]));

/** The manual's two changes to slugify(): what each does to the text, and a case for it. */
const changes = {
  accents: { code: ".normalize('NFD').replace(/\\p{M}/gu, '')", given: 'é', expected: 'e' },
  punctuation: { code: ".replace(/[!?]/g, '')", given: 'a!', expected: 'a' },
};

const wrapping = (name: string): string =>
  `module.exports = ((inner) => (text) => inner(text)${changes[name].code})(module.exports);`;

function draftOf(name: string): string {
  const { given, expected } = changes[name];
  const file = `test/${name}.test.js`;
  const check = `require('node:assert').equal(require('../slugify.js')('${given}'), '${expected}')`;
  const manifest = `{ test: node --test ${file}, given: [${file}], cases: [${name}] }`;
  return `mkdir -p test; echo "require('node:test')('${name}', () => ${check});" > ${file}; echo '${manifest}' > .nightjar-tests.yaml`;
}

const agent: Script = ({ turns, texts: [prompt = ''] }) => {
  if (turns > 0) return { text: 'Done.' };
  if (prompt.includes('slugify()')) {
    const name = prompt.includes('should drop punctuation') ? 'punctuation' : 'accents';
    if (prompt.startsWith('# Plan the task')) return call('bash', { command: draftOf(name) });
    // The two changes conflict, and both sides are wanted.
    return call('bash', {
      command: `sed -i '/^[<=>|]\\{7\\}/d' slugify.js; cat >> slugify.js <<'END'\n${wrapping(name)}\nEND`,
    });
  }
  const [, id] = /Create (\S+)\.txt/.exec(prompt) ?? [];
  if (id === stuck) return call('give_up', { reason: 'The spec says too little.' });
  return id ? call('write', { path: `${id}.txt`, content: 'done\n' }) : { text: 'Here.' };
};

let model: ScriptedModel;
let morning: Scratch;

function settings(more = {}) {
  const sonnet = { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'MADE_UP_KEY' };
  return {
    suite: 'node --test',
    agents: { sonnet },
    roles: { write_tests: 'sonnet' },
    limits: { failures: 1 },
    ...more,
  };
}

beforeAll(async () => {
  model = await startScriptedModel(agent, { key: secret });
  morning = new Scratch({
    files: {
      'package.json': '{}\n',
      'slugify.js': 'module.exports = (text) => text;\n',
      'test/loads.test.js': "require('node:test')('loads', () => require('../slugify.js'));\n",
    },
    tasks: ['slugify-accents', 'short-slugs', stuck].map((id) => task(id)),
    settings: settings(),
  });
  await morning.night();
  expect(morning.story.sort()).toEqual([`${stuck} failed/gave_up`, 'short-slugs merged', 'slugify-accents merged']);
  morning.write(writtenFiles);
});

afterAll(async () => {
  morning?.remove();
  await model?.close();
});

function copyOfMorning(context: TestContext): Scratch {
  for (const program of programs) needsProgram(context, program);
  const repo = repository();
  rmSync(repo.root, { recursive: true });
  cpSync(morning.root, repo.root, { recursive: true });
  repo.write({ '../home/.codex/auth.json': '{ "tokens": { "access_token": "made-up" } }' });
  editor(repo, `sed -i 's/^spec: /spec: Once more. /' "$1"`);
  narrowPath(repo, programs, {
    nightjar: `exec node '${repo.cli}' "$@"`,
    crontab: '[ "$1" = -l ] || cat > "$HOME/crontab"',
  });
  return repo;
}

/** Each has a shell of its own, so that no variable of an example can point a later one at a real server. */
async function run(repo: Scratch, command: string): Promise<void> {
  // `export` would hide the failure of a `$(…)`.
  const script = command.replaceAll(/<task…?>/g, stuck).replace(/^export /, '');
  const options = { cwd: repo.root, env: repo.env, extendEnv: false, reject: false, all: true, timeout: 150_000 };
  const { exitCode, all } = await execa('bash', ['-o', 'pipefail', '-c', script], { ...options, stdin: 'ignore' });
  expect(exitCode, `${command}\n${all}\nIf it cannot run here, give it a row in elsewhere.ts.`).toBe(0);
}

const isElsewhere = (command: string): boolean => covered.some((row) => row.command.test(command));

const runnable = pages
  .map((page) => ({ page: page.path, commands: commandsOf(page).filter((command) => !isElsewhere(command)) }))
  .filter(({ commands }) => commands.length > 0);

test.for(runnable)('the commands of $page work', async ({ commands }, context) => {
  const repo = copyOfMorning(context);
  for (const command of commands) {
    const [, name, rest] = /^nightjar (\w+)(.*)/.exec(command) ?? [];
    if (name === 'init') {
      rmSync(join(repo.root, 'nightjar.yaml'));
      await run(repo, command);
      expect(repo.read('nightjar.yaml')).toContain('suite: node --test');
      // What it wrote would call a real provider.
      repo.configure(settings());
    } else if (name === 'worker') {
      needsRedis(context);
      const { url } = await startRedis();
      await startWorker(repo, url, { args: rest.split(' ').filter(Boolean) });
      repo.configure(settings({ redis: url }));
      repo.tasks('far-away');
    } else await run(repo, command);

    if (name === 'approve' && !commands.includes('nightjar draft'))
      expect(repo.story.at(-1)).toBe(`${rest.trim()} merged`);
    if (name === 'run') expect(Object.values(await repo.states())).not.toContain('queued');
  }
  expect(
    Object.entries(await repo.states()).filter(
      ([id, state]) => id !== stuck && /set_aside|invalid/.test(state) && id !== 'short-slugs',
    ),
  ).toEqual([]);
  const ended = repo.story.slice(morning.log.length);
  expect(ended.filter((line) => !/ (merged|proposed\/unapproved|superseded\/conflict)$/.test(line))).toEqual([]);
});

test('what cannot run here is run by the test or script that is named for it', () => {
  const uncovered = pages.flatMap(commandsOf).filter((command) => {
    const row = covered.find((each) => each.command.test(command));
    return row && !readFileSync(join(root, row.by), 'utf8').includes(row.shows ?? command);
  });
  expect(uncovered).toEqual([]);
  expect(runnable).not.toEqual([]);
});
