// Digests of the settings that may act outside the sandbox. A scheduled job and `trust` each keep some, to notice a change.
import { createHash } from 'node:crypto';
import { Refusal } from '../../workers/lib/errors.ts';
import { isRecord } from '../../workers/lib/json.ts';
import { providers } from '../../workers/protocol/providers.ts';
import type { Settings } from './settings.ts';

/** Every key that is not listed here counts, so a new one is guarded from the start. */
const harmless = {
  /** `roles` only picks among the agents, and `secrets` follows from other keys. */
  always: [
    'workers',
    'workspace_suite',
    'known_failures',
    'mutation',
    'batch',
    'protect',
    'test_files',
    'limits',
    'draw',
    'roles',
    'secrets',
    'commit',
  ],
  inASandbox: ['setup', 'update_lockfile', 'suite', 'lint', 'format', 'cache', 'ratchets'],
  ofAnAgent: ['weight', 'concurrency', 'model', 'price', 'context', 'seed', 'effort'],
};

/** 72 bits: too many to find other settings with the same digest, and short enough for a command line. */
const digestLength = 12;

/** A setting, as in `sandbox.kind` or `agents.sonnet`, with its value. */
export type Setting = [name: string, value: unknown];

/** All but the harmless ones, by name. */
export function guardedSettings(settings: Settings): Setting[] {
  const agents = Object.fromEntries(
    settings.agents.map(({ spec, ...rest }) => [spec.name, without({ ...spec, ...rest }, harmless.ofAnAgent)]),
  );
  const ignored = [...harmless.always, ...(settings.sandbox.kind === 'none' ? [] : harmless.inASandbox)];
  return Object.entries(without({ ...settings, agents }, ignored))
    .flatMap(([key, value]): Setting[] =>
      isRecord(value) ? Object.entries(value).map(([inner, part]) => [`${key}.${inner}`, part]) : [[key, value]],
    )
    .filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0))
    .sort(byName);
}

/** One part of a fingerprint, as in `sandbox.kind:…`. */
export function digestOf([name, value]: Setting, respell = (text: string): string => text): string {
  const spell = (_key: string, part: unknown): unknown => {
    if (typeof part === 'string') return respell(part);
    return isRecord(part) ? Object.entries(without(part, [])).sort(byName) : part;
  };
  const digest = createHash('sha256').update(JSON.stringify(value, spell)).digest('base64url');
  return `${name}:${digest.slice(0, digestLength)}`;
}

/** One shell word with a digest for each setting, as in `branch:…,sandbox.kind:…`. */
export function settingsFingerprint(settings: Settings, env: NodeJS.ProcessEnv = process.env): string {
  return guardedSettings(settings)
    .map((setting) => digestOf(setting, (text) => asWritten(text, settings.secrets, env)))
    .join(',');
}

/** The names of the settings that are not as the fingerprint has them. */
export function changedSince(settings: Settings, fingerprint: string): string[] {
  const then = new Map(fingerprint.split(',').map((part) => [part.split(':')[0] ?? '', part]));
  const now = new Map(guardedSettings(settings));
  const respell = (text: string): string => asWritten(text, settings.secrets, process.env);
  const holds = (name: string): boolean =>
    now.has(name) &&
    [now.get(name), ...widerValues(name, now.get(name))].some(
      (value) => digestOf([name, value], respell) === then.get(name),
    );
  return [...new Set([...now.keys(), ...then.keys()])].filter((name) => !holds(name));
}

/** Whoever accepted one of these has accepted this value too. So a job outlives a default that becomes safer. */
function widerValues(name: string, value: unknown): unknown[] {
  if (name === 'sandbox.network' && value === 'allowlist') return ['limited'];
  if (!name.startsWith('agents.') || !isRecord(value)) return [];
  const withKey = Object.values(providers).map(({ keyVariable }) => ({ ...value, key_env: keyVariable }));
  return value.key_env ? [without(value, ['api'])] : withKey;
}

export function refuseChangedSettings(settings: Settings, fingerprint: string): void {
  const changed = changedSince(settings, fingerprint);
  if (changed.length === 0) return;
  throw new Refusal(
    `Settings that reach outside the sandbox have changed since this run was scheduled: ${changed.join(', ')}. ` +
      'Read nightjar.yaml, and if the change is yours, run `nightjar schedule` again.',
  );
}

/** Puts `${NAME}` back into a URL, so that a secret can be filled in later or renewed. */
function asWritten(text: string, secrets: string[], env: NodeJS.ProcessEnv): string {
  if (!text.includes('://')) return text;
  return secrets
    .map((name) => ({ name, value: env[name]?.trim() ?? '' }))
    .filter(({ value }) => value !== '')
    .sort((a, b) => b.value.length - a.value.length)
    .reduce((rest, { name, value }) => rest.replaceAll(value, () => `\${${name}}`), text);
}

function without(mapping: object, keys: string[]): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(mapping).filter(([key, value]) => value !== undefined && !keys.includes(key)),
  );
}

function byName([a]: Setting, [b]: Setting): number {
  return a < b ? -1 : 1;
}
