// The real programs behind the gateway: each rides out an outage, is repaired once in the same session, and merges.
import { expect, test } from 'vitest';
import { needsPrograms, programNight, programs, say, shell, usageOf } from '../../../rig/programs.ts';
import { task } from '../../../rig/scratch.ts';
import { overloaded } from '../../../rig/scripted-model.ts';

const runWith = (name: string) => (command: string) => ({
  ...say(''),
  calls: [{ name, arguments: { command, description: 'A step' } }],
});
const agents = {
  claude: { run: (command: string) => shell('claude', command) },
  codex: { run: (command: string) => shell('codex', command) },
  opencode: { run: runWith('bash'), keys: { cli: undefined, acp: 'opencode acp', api: 'messages' } },
  qwen: {
    run: runWith('run_shell_command'),
    keys: { cli: undefined, acp: 'qwen --acp', api: 'chat' },
  },
};

test.for(Object.keys(agents))('%s', async (name, context) => {
  needsPrograms(context);
  const { run, keys } = agents[name];
  const replies = [
    run('echo "$ANTHROPIC_API_KEY$MADE_UP_KEY" > first.txt'),
    say('Tried.'),
    run('touch a.txt'),
    say('It is there now.'),
  ];
  let [refused, answered] = [0, 0];
  const script = ({ body }) => {
    // A title, or a summary of the session.
    const isAside = name !== 'codex' && !body.tools?.length;
    if (!isAside && replies.length === 3 && refused++ < 3) return { error: overloaded };
    answered += 1;
    return isAside ? say('A title') : (replies.shift() ?? say('It is there now.'));
  };
  const {
    repo,
    requests,
    run: night,
  } = await programNight(name, script, {
    agent: keys,
    tasks: [task('a', { spec: 'Create a.txt and first.txt.' })],
    limits: { provider_wait: '30s' },
    settings: {
      sandbox: { kind: 'bubblewrap', network: 'allowlist', mounts: [`${programs}/..`] },
      mcp: { every: { command: `${programs}/mcp-server-everything` } },
    },
  });
  const { all } = await night();

  expect(repo.log, all).toMatchObject([{ outcome: 'merged', rounds: 2, report: 'It is there now.' }]);
  const counted = usageOf(answered);
  expect(repo.log[0].tokens).toEqual(counted);
  expect(refused).toBeGreaterThan(3);
  const repair = requests.findLast(({ texts }) => texts.join().includes('Not done yet'));
  expect(JSON.stringify(repair.body)).toContain('> first.txt');
  expect(JSON.stringify(requests.map(({ body }) => body))).toMatch(/mcp__every|every_echo/);
  expect(repo.read('first.txt')).toMatch(/^(nightjar-placeholder-\w+)*\n$/);
});
