// `schedule` for hosted CI: it writes the workflow, and says what is left to do.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { Project } from '../../project/project.ts';
import { reachFingerprint } from '../../project/trust.ts';
import { type ForgeKind, tokenVariables } from '../../settings/forge-schema.ts';
import type { Settings } from '../../settings/settings.ts';
import { reachedAt } from '../options.ts';
import { print, warn } from '../output.ts';
import { gitea, github } from './actions.ts';
import { gitlab } from './gitlab-ci.ts';
import { isOfMachine, settingsVariables } from './variables.ts';
import { type Host, type HostedNight, installSource, ownStepsIn } from './workflow.ts';

const hosts: Record<ForgeKind, Host> = { github, gitlab, gitea };

interface Flags {
  at: string;
  until: string;
  source?: string;
  print?: boolean;
}

export function isHost(kind: string | undefined): kind is ForgeKind {
  return kind !== undefined && kind in hosts;
}

export function workflowsIn(root: string): string[] {
  const paths = new Set(Object.values(hosts).map((host) => host.path(root)));
  return [...paths].filter((path) => existsSync(join(root, path)));
}

export function scheduleHosted(project: Project, kind: ForgeKind, flags: Flags): number {
  const host = hosts[kind];
  const night = nightOf(project, kind, flags);
  const path = host.path(project.root);
  const file = join(project.root, path);
  const own = existsSync(file) ? ownStepsIn(readFileSync(file, 'utf8')) : '';
  if (own === undefined && !flags.print)
    throw new Refusal(`${path} is there already, and not as nightjar wrote it. Move it away, or use --print.`);
  const text = host.text(night, own ?? '');
  const steps = [...host.todo(night), ...stepsFor(project.settings, night)].map((step, at) => `${at + 1}. ${step}`);
  if (flags.print) {
    print(text.trimEnd());
    warn(`\nThat is ${path}. Then:\n${steps.join('\n')}`);
    return 0;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  print(`Wrote ${path}. It installs nightjar ${night.version} from ${night.source}.`);
  print(`A run will start every day at ${night.at} (${night.zone}), to stop by ${night.until}. Before that:`);
  print(steps.join('\n'));
  return 0;
}

function nightOf(project: Project, kind: ForgeKind, { at, until, source }: Flags): HostedNight {
  const { share_state, remote, sandbox, forge, mcp = {} } = project.settings;
  if (!share_state || !remote)
    throw new Refusal(
      'On hosted CI each night starts in a fresh clone, and would know nothing of the last. ' +
        `Add ${remote ? '' : '`remote: origin` and '}\`share_state: true\` to nightjar.yaml.`,
    );
  const passedIn = [...sandbox.env, ...Object.values(mcp).flatMap(({ env }) => env)];
  const token = tokenVariables({ ...forge, kind }).find((name) => !passedIn.includes(name));
  if (!token)
    throw new Refusal(
      "The variable for the forge's token is passed into the sandbox. Name another in `forge.token_env`.",
    );
  const { version }: { version: string } = createRequire(import.meta.url)('nightjar/package.json');
  const start = reachedAt(at, new Date(), 1);
  const night = {
    at,
    until,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC',
    cron: `${start.getUTCMinutes()} ${start.getUTCHours()} * * *`,
    source: installSource(source),
    version,
    remote,
    branch: project.branch,
    sandbox: sandbox.kind,
    token,
    secrets: settingsVariables(project).filter((name) => name !== token && !isOfMachine(name)),
    trusted: reachFingerprint(project),
  };
  // The service fills in its expressions before any shell sees the quotes around them.
  const unfit = [night.source, night.branch, night.trusted].find((text) =>
    /[\p{Cc}\u2028\u2029]|\$(\{\{|\[\[)/u.test(text),
  );
  if (unfit) throw new Refusal(`A workflow would not take ${JSON.stringify(unfit)} for plain text. Rename it.`);
  return night;
}

/** What is to be done on any host. */
function stepsFor({ agents, sandbox, tasks }: Settings, { source }: HostedNight): string[] {
  const programs = sandbox.kind === 'docker' ? [] : agents.filter(({ spec }) => spec.kind !== 'model');
  const needs = ['your tests need', ...programs.map(({ spec }) => `the agent ${spec.name} needs`)].join(' and what ');
  const lacking = [...(sandbox.copy ?? []), ...sandbox.mounts];
  const files = ['the workflow', 'nightjar.yaml', `${tasks}/`, ...(source.startsWith('./') ? [source] : [])];
  return [
    sandbox.kind !== 'docker' &&
      `In the workflow, under "Your own steps", install what ${needs}, unless the runner has it.`,
    lacking.length > 0 && `Add steps that make what \`sandbox\` names and a fresh clone lacks: ${lacking.join(', ')}.`,
    `Commit ${files.join(', ')}, and push them to the default branch. A night sees only committed tasks.`,
  ].filter((step) => step !== false);
}
