// What recording a release's repository and opening it again have in common.
import { onTestFinished } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { TaskReader } from '../../harness/tasks/read-tasks.ts';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { startListener } from '../harness/notify/listener.ts';
import { secret } from './audit.ts';
import { type Mailbox, startMailbox } from './mailbox.ts';
import type { Scratch } from './scratch.ts';
import { scriptedReviewer } from './scripted-reviewer.ts';

/** What a release made of its own repository. */
export interface Reading {
  tasks: Record<string, { state: string; reason: string | null; failures: number; revision?: string }>;
  /** By command: where its JSON has a key, as in `tasks[].id`. */
  keys: Record<string, string[]>;
}

const advice = { why: 'It names no file.', tasks: [{ id: 'clearer', spec: 'Create a.txt.', test: 'test -e a.txt' }] };

const agentOrAdviser: Script = ({ tools, turns, texts: [prompt = ''] }) => {
  if (!tools.includes('write')) return { text: JSON.stringify(advice) };
  if (prompt.includes('Create flagged.txt'))
    return { error: { status: 403, code: 'misalignment_policy_violation', message: 'It was flagged.' } };
  const calls = [{ name: 'write', arguments: { path: 'by-model.txt', content: 'done\n' } }];
  return { ...(turns === 0 ? { calls } : { text: 'Done.' }), usage: { cache_read: 800, cache_write: 200 } };
};

/** Starts all that the recorded nightjar.yaml names through variables. */
export async function startServices(repo: Scratch): Promise<Mailbox> {
  const doubt = { path: 'doubted.txt', claim: 'It is empty.', when: 'doubted.txt', refuted: true };
  const unconfirmed = { path: 'unconfirmed.txt', claim: 'It is short.', when: '+++ b/unconfirmed.txt' };
  const probe = { command: 'echo "OBSERVED: $(cat defective.txt)"', expected: 'right', actual: 'done' };
  const defect = { path: 'defective.txt', claim: 'It is wrong.', when: '+++ b/defective.txt', probe };
  const reviewer = scriptedReviewer([doubt, unconfirmed, defect], agentOrAdviser);
  // One reply breaks off, so that a cost is an estimate.
  let hasBroken = false;
  const script: Script = (request) => {
    if (hasBroken || !request.texts[0]?.includes('Create by-model.txt')) return reviewer(request);
    hasBroken = true;
    return { text: 'It', broken: 'early_end' };
  };
  const model = await startScriptedModel(script, { key: secret });
  onTestFinished(model.close);
  const [mailbox, { url }] = await Promise.all([startMailbox(), startListener()]);
  const urls = { MODEL_URL: model.url, SMTP_URL: mailbox.url, WEBHOOK_URL: url, HEARTBEAT_URL: url };
  Object.assign(repo.env, urls, { STAGE: repo.stage });
  return mailbox;
}

export async function jsonOf(repo: Scratch, command: string) {
  const { stdout, stderr } = await repo.nightjar(...command.split(' '), '--json');
  if (!stdout) throw new Error(`${command} printed nothing:\n${stderr}`);
  return JSON.parse(stdout);
}

export function keysIn(value: unknown, at = ''): string[] {
  if (Array.isArray(value)) return [...new Set(value.flatMap((item) => keysIn(item, `${at}[]`)))];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const path = at ? `${at}.${key}` : key;
    return [path, ...keysIn(inner, path)];
  });
}

/** `status` must be among the commands. */
export async function read(repo: Scratch, commands: string[]): Promise<Reading> {
  const printed = {};
  for (const command of commands) printed[command] = await jsonOf(repo, command);
  const keys = Object.fromEntries(commands.map((command) => [command, keysIn(printed[command]).sort()]));
  const { tasks } = new TaskReader(repo.root, readSettings(repo.root, { environment: 'optional' })).read();
  const states = printed.status.tasks.map(({ id, state, reason, failures }) => [
    id,
    { state, reason, failures, revision: tasks.find((task) => task.id === id)?.revision },
  ]);
  return { tasks: Object.fromEntries(states), keys };
}
