// Nobody watches a scheduled run start, so it is refused if a setting that acts outside the sandbox has changed.
import { createHash } from 'node:crypto';
import { Refusal } from '../../workers/lib/errors.ts';
import { isRecord } from '../../workers/lib/json.ts';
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
  inASandbox: ['setup', 'update_lockfile', 'suite', 'cache', 'ratchets'],
  ofAnAgent: ['weight', 'concurrency', 'model', 'price', 'context', 'seed', 'effort'],
};

/** 72 bits: too many to find other settings with the same digest, and short enough for a command line. */
const digestLength = 12;

/** One shell word with a digest for each setting, as in `branch:…,sandbox.kind:…`. */
export function settingsFingerprint(settings: Settings, env: NodeJS.ProcessEnv = process.env): string {
  return [...digestsOf(settings, env)].map(([name, digest]) => `${name}:${digest}`).join(',');
}

export function refuseChangedSettings(settings: Settings, fingerprint: string): void {
  const then = new Map(fingerprint.split(',').map((part) => part.split(':') as [string, string]));
  const now = digestsOf(settings, process.env);
  const changed = [...new Set([...now.keys(), ...then.keys()])].filter((name) => now.get(name) !== then.get(name));
  if (changed.length === 0) return;
  throw new Refusal(
    `Settings that reach outside the sandbox have changed since this run was scheduled: ${changed.join(', ')}. ` +
      'Read nightjar.yaml, and if the change is yours, run `nightjar schedule` again.',
  );
}

function digestsOf(settings: Settings, env: NodeJS.ProcessEnv): Map<string, string> {
  const agents = Object.fromEntries(
    settings.agents.map(({ spec, ...rest }) => [spec.name, without({ ...spec, ...rest }, harmless.ofAnAgent)]),
  );
  const ignored = [...harmless.always, ...(settings.sandbox.kind === 'none' ? [] : harmless.inASandbox)];
  const named = Object.entries(without({ ...settings, agents }, ignored)).flatMap(
    ([key, value]): [string, unknown][] =>
      isRecord(value) ? Object.entries(value).map(([inner, part]) => [`${key}.${inner}`, part]) : [[key, value]],
  );
  const spell = (_key: string, value: unknown): unknown => {
    if (typeof value === 'string') return asWritten(value, settings.secrets, env);
    return isRecord(value) ? Object.entries(without(value, [])).sort(byName) : value;
  };
  return new Map(
    named
      .filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0))
      .sort(byName)
      .map(([name, value]) => {
        const digest = createHash('sha256').update(JSON.stringify(value, spell)).digest('base64url');
        return [name, digest.slice(0, digestLength)];
      }),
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

function byName([a]: [string, unknown], [b]: [string, unknown]): number {
  return a < b ? -1 : 1;
}
