import { resolve } from 'node:path';
import { z } from 'zod';
import { choice, command, count, flag, glob, list, mapping, notMapping, variableName, word } from '../yaml/fields.ts';
import { address, type Variables } from './addresses.ts';
import { agentsSchema } from './agents-schema.ts';
import { cacheOf, cacheSchema } from './cache-schema.ts';
import { commitSchema } from './commit-schema.ts';
import { forgeSchema } from './forge-schema.ts';
import { limitsSchema } from './limits-schema.ts';
import { ratchetsSchema } from './ratchets-schema.ts';
import { resolveRoles, rolesSchema } from './roles-schema.ts';
import { sandboxSchema } from './sandbox-schema.ts';
import type { Notify, Settings } from './settings.ts';

export const largestBatch = 100;

const gitName = word.refine(
  (name) => !/^[-/.]|[ ~^:?*[\\]|\.\.|@\{|\/[/.]|[/.]$|\.lock$/.test(name),
  'must be a name that git accepts. Write it like main or origin.',
);

const mcpSchema = z
  .record(
    z.string(),
    mapping({
      command: command.describe('A shell command that starts the server, which speaks on standard input and output.'),
      env: list(variableName)
        .prefault([])
        .describe('Variables of your environment to pass in, by name. They are redacted.'),
    }),
    notMapping,
  )
  .superRefine((servers, context) => {
    for (const name of Object.keys(servers).filter((name) => !/^[A-Za-z][\w-]*$/.test(name)))
      context.addIssue({
        code: 'custom',
        path: [name],
        message: 'is not a usable name. Use letters, digits, `_` and `-`.',
      });
  });

function notifySchema(variables: Variables): z.ZodType<Notify> {
  const email = mapping({
    to: list(address('email', variables))
      .refine((to) => to.length > 0, 'is empty. Add an address.')
      .describe('One address, or a list.'),
    from: address('email', variables).optional().describe('The sender. Default: the first of `to`.'),
    smtp: address('smtp', variables).describe(
      '`smtps://user:password@host` for TLS from the start, or `smtp://user:password@host:587`, which uses ' +
        'STARTTLS if the server offers it. A login is sent only over TLS, except to localhost. Percent-encode the ' +
        'user and the password.',
    ),
  }).transform(({ to, from, smtp }) => ({ to, from: from ?? to[0] ?? '', smtp }));
  return mapping({
    email: email.optional().describe('Sends the summary and alerts by email.'),
    webhook: address('http', variables)
      .optional()
      .describe(
        'A Slack or Discord webhook. One POST carries the subject and the start of the text, in under 2,000 ' +
          'characters, as `text` and `content`. It can mention no person or channel.',
      ),
    heartbeat: address('http', variables)
      .optional()
      .describe(
        "A monitor's URL. A run sends a GET to `URL/start`, and at its end to `URL` or `URL/fail`. A 400, 404 " +
          'or 405 from the two longer forms is ignored. A failed ping is not repeated.',
      ),
  });
}

export function settingsSchema(root: string, variables: Variables): z.ZodType<Omit<Settings, 'secrets'>> {
  const folder = word
    .refine((path) => resolve(root, path) !== resolve(root), 'must be a folder of its own. Name a subfolder.')
    .refine((path) => !path.startsWith('~'), 'must not start with ~, which is not expanded here. Write the path out.');
  return mapping({
    branch: gitName
      .optional()
      .describe("The target branch, on which changes land. Default: the remote's default, else `main`, else `master`."),
    tasks: folder.prefault('tasks').describe('The folder of task files.'),
    logs: folder.prefault('logs').describe('The folder for logs and summaries.'),
    setup: command.optional().describe('A command that prepares a fresh checkout, such as `npm ci`.'),
    update_lockfile: command
      .optional()
      .describe(
        'A command that brings the lock file in line with a changed manifest, such as `npm install`. It has a ' +
          'network, and never runs in a clean run. Default: `setup`, less what freezes the lock file in the ' +
          'package managers that nightjar knows.',
      ),
    cache: cacheSchema
      .prefault(true)
      .describe(
        'What `setup` makes is kept for the night, and it runs again only when its inputs change. `false` turns that off. A mapping names what to keep.',
      ),
    suite: command.describe("The project's tests, which every change must pass."),
    lint: list(command)
      .optional()
      .describe(
        "What the project's CI runs beside the tests, such as a linter, a type check or a build: one command, or a " +
          'list. Every change must pass each.',
      ),
    format: command
      .optional()
      .describe(
        "A command that rewrites files, such as `npm run format`. It runs on an agent's work and on drafts, and " +
          'only the files that the agent changed keep its edits.',
      ),
    known_failures: list(word)
      .optional()
      .describe(
        'Tests of the suite that may fail without stopping or failing anything. Give the name as nightjar prints it, ' +
          "or the test's own title. `*` stands for any text.",
      ),
    workers: count(1)
      .prefault(1)
      .describe(
        'How many agents work at once. At most twice as many attempts are under way, counting those in the ' +
          'merge queue.',
      ),
    workspace_suite: flag
      .prefault(false)
      .describe("Whether the suite also runs in the agent's workspace, before the clean run."),
    batch: count(1)
      .refine((size) => size <= largestBatch, `must be ${largestBatch} or less. Write a smaller number.`)
      .optional()
      .describe(
        'How many changes that are ready together may share one clean run. Default: 1. Approved changes always may.',
      ),
    mutation: flag
      .optional()
      .describe(
        'After a change has passed, undoes its hunks and plants small faults in it, to find the lines that no test ' +
          'notices. It takes five minutes at most, and never stops a change.',
      ),
    land: choice('direct', 'branch', 'pull-request')
      .prefault('direct')
      .describe(
        '`direct` moves the target branch. `branch` leaves the change on a branch of its own. `pull-request` ' +
          'also opens a pull request, and needs `remote`.',
      ),
    commit: commitSchema.optional().describe('The form of the commits that land.'),
    remote: gitName
      .optional()
      .describe("Fetch this remote's branch, read tasks from it too, and land there. Your local branch is left alone."),
    share_state: flag
      .optional()
      .describe(
        'Keeps the logs, drafts and work that has not landed on `remote` too, so that any clone can answer or go on. ' +
          'Whoever can read the repository can read them.',
      ),
    forge: forgeSchema.optional().describe("The service that has the remote's pull requests and issues."),
    redis: address('redis', variables).optional().describe('A Redis URL. Jobs then go to `nightjar worker` processes.'),
    agents: agentsSchema(variables).describe(
      'The agents, by name. Each has `provider` and `model`, or `cli`, `acp` or `command`.',
    ),
    mcp: mcpSchema
      .optional()
      .describe("MCP servers, by name. They run in the agent's sandbox, for every agent but a `command`."),
    draw: choice('weight', 'adaptive')
      .prefault('weight')
      .describe(
        'How a task gets its agent: at random by `weight`, or `adaptive`, which favours the agents that merge ' +
          'more.',
      ),
    roles: rolesSchema
      .prefault({})
      .describe('Agents with a special job, by name. Give one `weight: 0` to keep it out of the draw.'),
    protect: list(glob)
      .prefault([])
      .describe(
        "Globs that no agent may change. Always protected: nightjar's own files and tasks, CI, git hooks, " +
          'agent settings, and what editors run on opening a folder.',
      ),
    test_files: list(glob)
      .prefault([])
      .describe(
        'More globs that are tests, or that decide how tests run. The defaults cover JavaScript, Python, Go, ' +
          'Rust, Java, Ruby and PHP.',
      ),
    ratchets: ratchetsSchema
      .optional()
      .describe(
        'Numbers that a change may not raise, by name. Each is a command that prints a number, or a mapping ' +
          'with `duplicates`.',
      ),
    sandbox: sandboxSchema(root).prefault({}).describe("Where `setup`, the checks and the agent's commands run."),
    limits: limitsSchema.prefault({}).describe('Limits on retries, time and cost.'),
    notify: notifySchema(variables).prefault({}).describe('Where the summary and alerts go.'),
  }).transform((settings, context) => {
    if (settings.land === 'pull-request' && !settings.remote) {
      context.addIssue({ code: 'custom', path: ['land'], message: 'needs a remote to push to. Add `remote: origin`.' });
    }
    if (settings.share_state && !settings.remote) {
      const message = 'needs a remote to keep the state on. Add `remote: origin`.';
      context.addIssue({ code: 'custom', path: ['share_state'], message });
    }
    const { cache, setup, sandbox } = settings;
    if (typeof cache === 'object' && !setup) {
      context.addIssue({ code: 'custom', path: ['cache'], message: 'keeps what `setup` makes. Add a `setup`.' });
    }
    return {
      ...settings,
      cache: cacheOf(cache, setup, sandbox),
      roles: resolveRoles(settings, context),
    };
  });
}
