import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { startMailbox } from '../rig/mailbox.ts';
import { lacks } from '../rig/needs.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';
import type { Scratch, Story } from '../rig/scratch.ts';

const [locked, open] = ['a passphrase', ''];

/** A repository that signs with a new key. */
function signing(passphrase: string, story: Story) {
  const repo = repository({ agent: `cue agent; ${honest}`, ...story });
  const key = `${repo.dir}/key`;
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key]);
  repo.write({ '../signers': `someone ${repo.read('../key.pub')}` });
  for (const setting of [
    'commit.gpgsign=true',
    'gpg.format=ssh',
    `user.signingkey=${key}`,
    `gpg.ssh.allowedSignersFile=${repo.dir}/signers`,
  ])
    repo.git('config', ...setting.split('='));
  const change = (from: string, to: string) =>
    execFileSync('ssh-keygen', ['-q', '-p', '-P', from, '-N', to, '-f', key]);
  return { repo, change };
}

const isSigned = (repo: Scratch, name: string) => repo.git('log', '-1', '--format=%G?', name) === 'G';

describe.skipIf(lacks('ssh-keygen'))('with commit.gpgsign', () => {
  test('work waits while the key is locked, the user is told, and it then lands signed with no agent', async () => {
    const mailbox = await startMailbox();
    const { repo, change } = signing(locked, {
      tasks: ['a', 'b', task('c', { land: 'branch' })],
      settings: { remote: 'origin', notify: { email: { to: 'me@example.com', smtp: mailbox.url } } },
    });
    const { remote } = withRemote(repo);
    const before = repo.git('ls-remote', remote);

    expect((await repo.night()).exitCode).toBe(1);
    expect(repo.story).toEqual(['a fault/signing', 'b fault/signing', 'c fault/signing']);
    expect(repo.git('ls-remote', remote)).toBe(before);
    expect(mailbox.mails).toHaveLength(2);
    for (const { text } of mailbox.mails) expect(text).toContain('could not sign');

    change(locked, open);
    await repo.night();
    expect(await repo.states()).toEqual({ a: 'merged', b: 'merged', c: 'proposed' });
    expect(repo.cues('agent')).toEqual(['a', 'b', 'c']);
    repo.git('fetch', 'origin');
    expect(['main', 'main^', 'nightjar/c'].map((name) => isSigned(repo, `origin/${name}`))).toEqual([true, true, true]);
  });

  test('a change that waits for approval is signed, and neither `approve` nor `revert` lands an unsigned commit', async () => {
    const { repo, change } = signing(open, { tasks: ['a', { id: 'b', kind: 'chore', spec: 'Create b.txt.' }] });
    repo.git('config', 'user.email', 'user@example.com');
    await repo.night();
    expect(await repo.states()).toEqual({ a: 'merged', b: 'proposed' });
    expect([isSigned(repo, 'main'), isSigned(repo, 'nightjar/b')]).toEqual([true, true]);

    change(open, locked);
    const main = repo.git('rev-parse', 'main');
    for (const command of ['revert a', 'approve b']) {
      const { exitCode, all } = await repo.nightjar(...command.split(' '));
      expect([exitCode, all]).toEqual([1, expect.stringContaining('could not sign')]);
    }
    expect(repo.git('rev-parse', 'main')).toBe(main);

    change(locked, open);
    await repo.night();
    expect([repo.story.at(-1), isSigned(repo, 'main'), repo.cues('agent')]).toEqual(['b merged', true, ['a', 'b']]);
    expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
  });
});
