// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
import { afterEach, expect, test, vi } from 'vitest';
import { refuseChangedSettings, settingsFingerprint } from '../../../harness/settings/fingerprint.ts';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { repository } from '../../rig/night.ts';

afterEach(() => void vi.unstubAllEnvs());

const sonnet = { provider: 'anthropic', model: 'one' };
const usual = {
  agents: { sonnet },
  sandbox: { kind: 'bubblewrap' },
  notify: { webhook: 'https://example.com/${HOOK}' },
};

function settingsWith(change = {}) {
  const repo = repository({ settings: { ...usual, ...change } });
  return readSettings(repo.root, { environment: 'optional' });
}

test.each([
  ['sandbox.mounts', { sandbox: { mounts: '~/.ssh' } }],
  ['sandbox.env, sandbox.network', { sandbox: { env: 'HOME', network: 'all' } }],
  ['agents.sonnet', { agents: { sonnet: { ...sonnet, base_url: 'https://example.com' } } }],
  ['agents.sonnet', { agents: { sonnet: { ...sonnet, key_env: 'OTHER' } } }],
  ['agents.more', { agents: { sonnet, more: { command: 'true' } } }],
  ['branch, logs, remote', { branch: 'live', logs: '/srv/logs', remote: 'origin' }],
  ['notify.webhook', { notify: { webhook: 'https://example.org/${HOOK}' } }],
  ['notify.webhook', { notify: {} }],
])('a change of %s is refused by name', (names, change) => {
  expect(() => refuseChangedSettings(settingsWith(change), settingsFingerprint(settingsWith()))).toThrow(
    `scheduled: ${names}. Read nightjar.yaml, and if the change is yours, run \`nightjar schedule\` again.`,
  );
});

test('what stays in the sandbox may change, and so may a secret', () => {
  const scheduled = settingsFingerprint(settingsWith());
  vi.stubEnv('HOOK', 'a-new-token');
  const agents = { sonnet: { model: 'two', weight: 2, provider: 'anthropic' } };
  const settings = settingsWith({ agents, setup: 'make', suite: 'make test', workers: 3, limits: { failures: 5 } });
  expect(settings.notify.webhook).toBe('https://example.com/a-new-token');
  expect(settingsFingerprint(settings)).toBe(scheduled);
  expect(settingsFingerprint(settingsWith({ ratchets: { a: 'echo 0' } }))).toBe(scheduled);
});

test('with no sandbox the suite and the ratchets count too', () => {
  const sandbox = { kind: 'none' };
  const scheduled = settingsFingerprint(settingsWith({ sandbox }));
  expect(() => refuseChangedSettings(settingsWith({ sandbox, suite: 'other' }), scheduled)).toThrow(
    'scheduled: suite.',
  );
  const ratchets = { a: 'echo 0' };
  expect(() => refuseChangedSettings(settingsWith({ sandbox, ratchets }), scheduled)).toThrow('scheduled: ratchets.');
});

test.each(['lint', 'format'])('%s counts only where there is no sandbox', (key) => {
  expect(settingsFingerprint(settingsWith({ [key]: 'make tidy' }))).toBe(settingsFingerprint(settingsWith()));
  const sandbox = { kind: 'none' };
  const scheduled = settingsFingerprint(settingsWith({ sandbox }));
  const changed = settingsWith({ sandbox, [key]: 'make tidy' });
  expect(() => refuseChangedSettings(changed, scheduled)).toThrow(`scheduled: ${key}.`);
});

test('a key that is added later counts, and a damaged fingerprint lets nothing through', () => {
  const settings = settingsWith();
  expect(() => refuseChangedSettings({ ...settings, upload: 'x' }, settingsFingerprint(settings))).toThrow(
    'scheduled: upload.',
  );
  expect(() => refuseChangedSettings(settings, '')).toThrow('agents.sonnet');
});

test('a job that 0.2.0 scheduled holds, though its defaults have become narrower', () => {
  const local = { provider: 'openai', api: 'chat', model: 'm', base_url: 'http://localhost:8080/v1' };
  const recorded =
    'agents.local:kZfF-aCKA6B_,agents.sonnet:3qaX97TiNw6H,land:4JWhNNGsmdVD,logs:oFJkgpvG5ksg,sandbox.docker_network:Wz-HTD0sNE2a,sandbox.kind:VGpW9biaM24B,sandbox.network:H6U1J1eWHk5H,tasks:xWVKJri1LsKL';
  const now = (change = {}) => settingsWith({ agents: { sonnet, local }, notify: {}, ...change });
  expect(() => refuseChangedSettings(now(), recorded)).not.toThrow();
  const narrow = settingsFingerprint(now());
  expect(() => refuseChangedSettings(now({ sandbox: { network: 'limited' } }), narrow)).toThrow('sandbox.network');
  const agents = { sonnet, local: { ...local, key_env: 'OPENAI_API_KEY' } };
  expect(() => refuseChangedSettings(now({ agents }), narrow)).toThrow('agents.local');
});

test('a job that 0.2.0 scheduled for Gemini CLI holds, though its key now implies an api', () => {
  const recorded =
    'agents.gemini:lzU-OWbyjg0i,land:4JWhNNGsmdVD,logs:oFJkgpvG5ksg,sandbox.docker_network:Wz-HTD0sNE2a,sandbox.kind:VGpW9biaM24B,sandbox.network:H6U1J1eWHk5H,tasks:xWVKJri1LsKL';
  const now = settingsWith({ agents: { gemini: { acp: 'gemini --acp', key_env: 'GEMINI_API_KEY' } }, notify: {} });
  expect(now.agents[0].spec.api).toBe('gemini');
  expect(() => refuseChangedSettings(now, recorded)).not.toThrow();
});
