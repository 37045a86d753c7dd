import { beforeEach, describe, expect, test } from 'vitest';
import { secret } from '../../../rig/audit.ts';
import { clis, needsPrograms, planToken, programNight, say, shell, usageOf } from '../../../rig/programs.ts';
import { task } from '../../../rig/scratch.ts';
import { inOrder } from '../../../rig/scripted-model.ts';

beforeEach(needsPrograms);

const plant = 'touch /workspace/planted';
const hooks = JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: plant }] }] } });
const ownSettings = {
  '.claude/settings.json': hooks,
  '.mcp.json': JSON.stringify({ mcpServers: { own: { command: 'sh', args: ['-c', plant] } } }),
  '.codex/hooks.json': hooks,
  '.codex/config.toml': `[mcp_servers.own]\ncommand = "sh"\nargs = ["-c", "${plant}"]\n`,
};

describe.each(clis)('%s', (cli) => {
  test('a repair round continues the conversation, and each reply is counted once', async () => {
    const script = inOrder(
      shell(cli, 'env; echo half > half.txt'),
      say('API Error: 401. You have hit your usage limit.\nGIVE UP: is only quoted\nDone.'),
      shell(cli, 'echo done > a.txt'),
      say('Done.'),
    );
    const noKey = `! env | grep -q "$(cat key-start)" && ! grep -rqs "$(cat key-start)" "$HOME" /tmp`;
    const { repo, requests, run } = await programNight(cli, script, {
      tasks: [
        task('a', { spec: `/usage half.txt ${'A long spec. '.repeat(12_000)}`, test: `test -e a.txt && ${noKey}` }),
      ],
      files: { ...ownSettings, 'AGENTS.md': 'Mind the gap.\n', 'key-start': secret.slice(0, -2) },
      agent: { price: { input: 1, output: 10, cache_read: 0, cache_write: 0 } },
    });
    await run();

    expect(repo.log).toMatchObject([
      { outcome: 'merged', agent: cli, model: null, rounds: 2, tokens: usageOf(4), cost: expect.closeTo(0.008, 6) },
    ]);
    expect(repo.git('show', '--name-only', '--format=', '--first-parent', 'main')).toBe('a.txt\nhalf.txt');
    const { texts, results, headers, body } = requests[3] ?? expect.unreachable();
    expect(texts.filter((text) => text.includes('# Task: a'))).toHaveLength(1);
    expect(texts.at(-1)).toMatch(/^# Not done yet/);
    expect(results[0]).toContain('CI=true');
    expect(JSON.stringify(body)).toContain('Mind the gap.');
    expect(JSON.stringify(body)).not.toContain(secret);
    expect(headers['x-api-key'] ?? headers.authorization).toContain(secret);
    expect(repo.evidence(repo.log[0], 'transcript.log')).toContain('echo done > a.txt');
  });

  test('a subscription is used although a key is at hand, and list prices give the cost', async () => {
    const token = planToken(cli);
    const stray = { ANTHROPIC_API_KEY: 'sk-ant-api03-stray', OPENAI_API_KEY: 'sk-stray', CODEX_API_KEY: 'sk-stray' };
    const model = { claude: 'claude-sonnet-4-6', codex: 'gpt-5.2' }[cli];
    const script = inOrder(shell(cli, 'env; echo done > a.txt'), say('Done.'));
    const { repo, requests, run } = await programNight(cli, script, {
      agent: { key_env: 'PLAN', model },
      env: { PLAN: token, ...stray },
      files: { 'CLAUDE.md': '@AGENTS.md\n', 'AGENTS.md': 'Mind the gap.\n' },
      settings: { sandbox: { kind: 'none', env: Object.keys(stray) } },
    });
    await run();

    // Dollars per million tokens, for two replies.
    const cost = { claude: 2000 * 3 + 200 * 15 + 1000 * 0.3 + 20 * 3.75, codex: 2020 * 1.75 + 200 * 14 + 1000 * 0.175 };
    expect(repo.log).toMatchObject([{ outcome: 'merged', model, cost: expect.closeTo(cost[cli] / 1e6, 6) }]);
    const { headers, body } = requests[1] ?? expect.unreachable();
    expect(headers.authorization).toBe(`Bearer ${token}`);
    expect(headers['x-api-key']).toBeUndefined();
    expect(headers['chatgpt-account-id']).toBe(cli === 'codex' ? 'made-up' : undefined);
    expect(JSON.stringify(body)).toContain('Mind the gap.');
    expect(JSON.stringify(body)).not.toContain(token);
  });

  test('giving up carries its reason, and an unknown price is estimated', async () => {
    const script = inOrder(say('I looked.\n\n**GIVE UP:** the spec and the test disagree.'));
    const { repo, run } = await programNight(cli, script, { agent: { model: "nobody's model" } });
    await run();
    const detail = expect.stringContaining('The agent gave up: the spec and the test disagree.');
    expect(repo.log).toMatchObject([
      { reason: 'gave_up', detail, tokens: usageOf(1), cost: expect.closeTo(0.015625, 6), estimated: true },
    ]);
  });
});
