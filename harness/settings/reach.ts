// Which settings reach outside the sandbox, and what each does there.
import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { providerOfAgent } from '../../workers/agents/programs/programs.ts';
import { isWithin, realPaths } from '../../workers/lib/files.ts';
import { providers } from '../../workers/protocol/providers.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import { ownFiles } from '../log/logs.ts';
import { guardedSettings } from './fingerprint.ts';
import { defaultRunCost } from './limits-schema.ts';
import type { Settings } from './settings.ts';

export interface Reach {
  name: string;
  value: unknown;
  /** What it does, as in `passes these variables in`. */
  effect: string;
  /** A link in the checkout does it, whoever wrote nightjar.yaml. */
  isThroughLink?: boolean;
}

/** The effect, or a function that gives none for a value that stays inside. */
type Rule = string | ((value: unknown, settings: Settings) => string | false | undefined);

const onThisMachine = 'runs on this machine, with no sandbox';
const inside: Rule = () => false;
const pushes: Rule = (_, { remote }) => remote && `decides what is pushed to ${remote}`;

/** By a setting's name, or by its first part. A setting that has no row reaches outside. */
const rules: Record<string, Rule> = {
  branch: pushes,
  land: pushes,
  remote: 'is fetched and pushed to, with your credentials',
  share_state: (isOn, { remote }) =>
    isOn === true &&
    `pushes the logs, drafts and unfinished work to ${remote}, and takes answers from whoever can push there`,
  'forge.kind': "decides which of your tokens goes to the remote's host",
  'forge.url': 'gets your token for the forge',
  'forge.token_env': "sends this variable's value to the forge",
  'forge.label': 'makes tasks of the issues that have this label',
  'forge.people': 'lets these people give work to agents',
  redis: 'gets every job, and its workers are believed',
  notify: 'gets the summary and alerts',
  tasks: inside,
  logs: inside,
  agents: inside,
  mcp: inside,
  setup: onThisMachine,
  suite: onThisMachine,
  lint: onThisMachine,
  format: onThisMachine,
  update_lockfile: onThisMachine,
  ratchets: onThisMachine,
  cache: 'copies these paths, with no sandbox',
  'sandbox.kind': (kind) => kind === 'none' && 'runs every command, those in task files too, with no sandbox',
  'sandbox.image': inside,
  'sandbox.memory': inside,
  'sandbox.dockerfile': 'is built with a network and your proxy variables',
  'sandbox.docker_network': (network) => network !== 'bridge' && 'joins this Docker network',
  'sandbox.services': 'starts these containers',
  'sandbox.network': (network, { sandbox }) =>
    (network === 'limited' || network === 'all') &&
    sandbox.kind !== 'none' &&
    "lets commands reach any host, this machine's servers too",
  'sandbox.allow': 'lets commands reach these hosts',
  'sandbox.ports': "lets commands reach these ports of this machine's localhost",
  'sandbox.env': 'gives commands the values of these variables',
  'sandbox.mounts': 'lets commands read these paths',
  'sandbox.copy': 'lets commands read these ignored files',
  'sandbox.decrypt': 'lets commands read these encrypted files',
};

/** `settings` must be read with no variable filled in, so that the result is the same in every shell. */
export function reachOf(root: string, settings: Settings): Reach[] {
  const guarded = guardedSettings(settings);
  const effectOf = (name: string, value: unknown): string | false | undefined => {
    const [key = '', ...rest] = name.split('.');
    const inner = rest.join('.');
    const agent = key === 'agents' && settings.agents.find(({ spec }) => spec.name === inner);
    if (agent) return effectOfAgent(agent.spec, settings);
    if (key === 'mcp') return effectOfServer(settings.mcp?.[inner]?.env ?? [], settings);
    const rule = rules[name] ?? rules[key] ?? 'may act outside the sandbox';
    return typeof rule === 'string' ? rule : rule(value, settings);
  };
  // A committed link decides what a path in the checkout stands for.
  const mounts = settings.sandbox.mounts.map((path) => (isWithin(path, root) ? followed(path) : path));
  return [
    ...guarded.map(([name, value]) => ({
      name,
      value: name === 'sandbox.mounts' ? mounts : value,
      effect: effectOf(name, value),
    })),
    ...folders(root, settings),
    ...spending(settings),
  ].filter((each): each is Reach => Boolean(each.effect));
}

function effectOfAgent(spec: AgentSpec, { sandbox }: Settings): string | false {
  const provider = providerOfAgent(spec);
  const key = spec.key_env ? `the value of ${spec.key_env}` : 'no key';
  if (spec.base_url) return `sends requests to ${spec.base_url}, with ${key}`;
  if (spec.key_env && spec.key_env !== (provider && providers[provider].keyVariable)) return `is given ${key}`;
  if (spec.headers) return 'sends these headers to its provider';
  return sandbox.kind === 'none' && spec.kind !== 'model' && onThisMachine;
}

function effectOfServer(env: string[], { sandbox }: Settings): string | false {
  if (sandbox.kind === 'none') return onThisMachine;
  return env.length > 0 && `is given the values of ${env.join(', ')}`;
}

/** A committed link leads outside as well as a path does. */
function folders(root: string, { tasks, logs }: Settings): Reach[] {
  const isOutside = (path: string): boolean => !isWithin(path, root) || /\/\.git(\/|$)/i.test(path.slice(root.length));
  const paths = { tasks: [tasks], logs: [logs, ...ownFiles.map((name) => join(logs, name))] };
  return Object.entries(paths).flatMap(([name, written]) => {
    const outside = written.map((path) => followed(resolve(root, path))).filter(isOutside);
    const value = outside.filter((path) => !outside.some((other) => other !== path && isWithin(path, other)));
    const isThroughLink = !isOutside(resolve(root, written[0] ?? ''));
    const effect = `is read and written, outside the checkout${isThroughLink ? ', where a link leads' : ''}`;
    return value.length > 0 ? { name, value, effect, isThroughLink } : [];
  });
}

/** Where a write to the path would go, even if nothing is there yet. */
function followed(path: string, left = 40): string {
  const [real] = realPaths([path]);
  if (real || left === 0) return real ?? path;
  const at = join(followed(dirname(path), left - 1), basename(path));
  try {
    return lstatSync(at).isSymbolicLink() ? followed(resolve(dirname(at), readlinkSync(at)), left - 1) : at;
  } catch {
    return at;
  }
}

/** What could let a run spend more than the default limit. */
function spending({ agents, limits: { run_cost = defaultRunCost } }: Settings): Reach[] {
  const prices = agents.flatMap(({ spec: { name, price, key_env, headers } }) =>
    price && (key_env || headers)
      ? { name: `agents.${name}.price`, value: price, effect: 'is what the cost limits go by' }
      : [],
  );
  const isRaised = run_cost === 'none' || run_cost > defaultRunCost;
  const effect = `lets a run spend more than $${defaultRunCost}`;
  return isRaised ? [...prices, { name: 'limits.run_cost', value: run_cost, effect }] : prices;
}
