// The programs as their own installers lay them out, and with their own habits.
import { cpSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { limitsWaitFor } from '../../../rig/clock.ts';
import { clis, needsPrograms, programNight, programs, say, shell } from '../../../rig/programs.ts';
import { inOrder } from '../../../rig/scripted-model.ts';

beforeEach(needsPrograms);

test('Codex from its own installer runs commands, with the tool that its default model gets', async () => {
  const code = `text(await tools.exec_command({ cmd: 'echo done > a.txt' }))`;
  const script = inOrder({ calls: [{ name: 'exec', arguments: code, isFreeform: true }] }, say('Done.'));
  const { repo, run } = await programNight('codex', script);
  const vendor = realpathSync(join(programs, `../@openai/codex-linux-${process.arch}/vendor`));
  const standalone = join(repo.home, '.codex/packages/standalone');
  const filter = (path: string): boolean => !path.endsWith('/voice');
  cpSync(join(vendor, readdirSync(vendor)[0] ?? ''), `${standalone}/releases/1`, { recursive: true, filter });
  symlinkSync(`${standalone}/releases/1`, `${standalone}/current`);
  mkdirSync(`${repo.home}/.local/bin`, { recursive: true });
  symlinkSync(`${standalone}/current/bin/codex`, `${repo.home}/.local/bin/codex`);
  repo.env.PATH = `${repo.home}/.local/bin:${repo.env.PATH?.replace(`${programs}:`, '')}`;

  await run();
  expect(repo.story).toEqual(['a merged']);
});

test.each([
  ['bubblewrap', '.cargo/config.toml\n.npmrc\na.txt', undefined],
  ['none', 'a.txt', [expect.stringMatching(/^Claude Code did not allow .*Write .*\.npmrc/)]],
])('under %s, Claude Code writes settings files or the log says that it did not', async (kind, landed, remarks) => {
  const write = (file_path: string) => ({ calls: [{ name: 'Write', arguments: { file_path, content: '# mine\n' } }] });
  const script = inOrder(
    write('.npmrc'),
    write('.cargo/config.toml'),
    // Without a sandbox, no test should rely on a refusal to delete.
    ...(kind === 'none' ? [] : [shell('claude', 'd=$(mktemp -d); touch $d/x; rm -rf $d/*; ls $d/x || echo cleared')]),
    shell('claude', 'echo done > a.txt'),
  );
  const { repo, requests, run } = await programNight('claude', script, { settings: { sandbox: { kind } } });
  await run();

  expect(repo.git('show', '--name-only', '--format=', 'main')).toBe(landed);
  expect(repo.log[0].remarks?.filter((remark: string) => remark.includes('Claude'))).toEqual(remarks);
  if (kind !== 'none') expect(requests.at(-1)?.results[2]).toMatch(/\ncleared/);
});

test('Claude Code is alive while one block streams for longer than idle_time', async () => {
  const { repo, run } = await programNight(
    'claude',
    ({ turns }) => {
      repo.cue('asked');
      return turns ? say('Done.') : { ...shell('claude', 'echo done > a.txt'), pace: 1500 };
    },
    { limits: { idle_time: '5s' } },
  );
  limitsWaitFor(repo, 'asked');
  await run();
  expect(repo.story).toEqual(['a merged']);
  expect(repo.evidence(repo.log[0], 'transcript.log')).not.toContain('stream_event');
});

test.each(clis)('%s is given its effort, and passes on no colours', async (cli) => {
  const colours = `[ -n "$NO_COLOR" ] || printf '\\033[31m'; echo done | tee a.txt`;
  const { requests, run } = await programNight(cli, inOrder(shell(cli, colours)), { agent: { effort: 'low' } });
  await run();
  expect(requests[0]?.body).toMatchObject({ [cli === 'claude' ? 'output_config' : 'reasoning']: { effort: 'low' } });
  expect(requests[1]?.results).toEqual([expect.stringMatching(/(^|\n)done/)]);
});
