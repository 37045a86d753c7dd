import { resolve } from 'node:path';
import type { z } from 'zod';
import { choice, command, count, flag, glob, list, mapping, word } from '../yaml/fields.ts';
import { address, type Variables } from './addresses.ts';
import { agentsSchema } from './agents-schema.ts';
import { cacheSchema } from './cache-schema.ts';
import { limitsSchema } from './limits-schema.ts';
import { ratchetsSchema } from './ratchets-schema.ts';
import { castRoles, rolesSchema } from './roles-schema.ts';
import { sandboxSchema } from './sandbox-schema.ts';
import type { Notify, Settings } from './settings.ts';

const gitName = word.refine(
  (name) => !/^[-/.]|[ ~^:?*[\\]|\.\.|@\{|\/[/.]|[/.]$|\.lock$/.test(name),
  'must be a name that git accepts. Write it like main or origin.',
);

function notifySchema(variables: Variables): z.ZodType<Notify> {
  const email = mapping({
    to: list(address('email', variables))
      .refine((to) => to.length > 0, 'is empty. Add an address.')
      .describe('Who gets the summary.'),
    from: address('email', variables).optional().describe('The sender. Default: the first of `to`.'),
    smtp: address('smtp', variables).describe("The mail server's URL."),
  }).transform(({ to, from, smtp }) => ({ to, from: from ?? to[0] ?? '', smtp }));
  return mapping({
    email: email.optional(),
    webhook: address('http', variables).optional().describe('A URL that notices are posted to.'),
    heartbeat: address('http', variables).optional().describe("A monitor's URL, which learns that the run took place."),
  });
}

export function settingsSchema(root: string, variables: Variables): z.ZodType<Omit<Settings, 'secrets'>> {
  const folder = word
    .refine((path) => resolve(root, path) !== resolve(root), 'must be a folder of its own. Name a subfolder.')
    .refine((path) => !path.startsWith('~'), 'must not start with ~, which is not expanded here. Write the path out.');
  return mapping({
    branch: gitName
      .optional()
      .describe("The branch to land on. Default: the remote's default, else main, else master."),
    tasks: folder.prefault('tasks').describe('The folder of task files.'),
    logs: folder.prefault('logs').describe('The folder for logs and summaries.'),
    setup: command.optional().describe('Prepares a fresh checkout.'),
    cache: cacheSchema.optional().describe("Keeps setup's output, so that it runs only when its inputs change."),
    suite: command.describe("The project's tests, which every change must pass."),
    workers: count(1).prefault(1).describe('Agents at work at once.'),
    workspace_suite: flag.prefault(true).describe("false: the first run is the task's test alone."),
    land: choice('direct', 'branch', 'pull-request').prefault('direct').describe('How a change reaches the branch.'),
    remote: gitName.optional().describe("Follow this remote's branch, read tasks from it too, and land there."),
    redis: address('redis', variables).optional().describe('Send jobs through this Redis to `nightjar worker`.'),
    agents: agentsSchema(variables).describe('The agents, by name. Each task draws one by weight.'),
    draw: choice('weight', 'adaptive').prefault('weight').describe('adaptive: draw agents by their record in the log.'),
    roles: rolesSchema.prefault({}),
    protect: list(glob).prefault([]).describe('Paths that no agent may change.'),
    test_files: list(glob).prefault([]).describe('More paths that are tests, or that decide how tests run.'),
    ratchets: ratchetsSchema.optional().describe('Numbers that a change may not raise, by name.'),
    sandbox: sandboxSchema(root).prefault({}),
    limits: limitsSchema.prefault({}),
    notify: notifySchema(variables).prefault({}),
  }).transform((settings, context) => {
    if (settings.land === 'pull-request' && !settings.remote) {
      context.addIssue({ code: 'custom', path: ['land'], message: 'needs a remote to push to. Add `remote: origin`.' });
    }
    if (settings.cache && !settings.setup) {
      context.addIssue({ code: 'custom', path: ['cache'], message: 'keeps what `setup` makes. Add a `setup`.' });
    }
    return { ...settings, roles: castRoles(settings, context) };
  });
}
