// The workflows of GitHub, Gitea and Forgejo, as they would run on Linux for a pull request.
import { posix } from 'node:path';
import type { ProjectFiles } from '../project/project-files.ts';
import { actionScript } from './actions.ts';
import { at, budget, list, mapValues, type Table, table, text, texts, yamlIn } from './config.ts';
import { holds, interpolate } from './expression.ts';
import { folderAt } from './shell.ts';
import type { Job, LeftOutReason, Script } from './steps.ts';
import { firstFit, jobReasons } from './tools.ts';

const mostRows = 256;

const deepest = 5;
const otherSystem = /windows|macos|darwin|\b(?:win|mac|osx)\b|freebsd/i;
const otherToolchain = /\b(?:nightly|beta|miri|msrv|pypy|graalpy|canary|(?:go)?tip)|-(?:dev|ea|rc)\b/i;
const otherTarget = /"(?:aarch64|arm\w*|i[56]86|wasm32|riscv\w+|powerpc\w*|s390x|thumb\w+)-|-musl/;
const versionValue = /^[v^~]?\d+(?:\.[\dx]|$)|^(?:latest|stable|oldstable|lts)/;
const versionKey = /version|^(?:os|runner|platform|python|py|node|go|java|jdk|rust|toolchain|ruby|php|shard)$/i;

interface Reading {
  files: ProjectFiles;
  spend(cost: number): void;
}

export async function workflow(files: ProjectFiles, path: string): Promise<Job[]> {
  const config = yamlIn(await files.read(path));
  const events = [...texts(config.on), ...Object.keys(table(config.on))];
  const push = table(at(config, 'on', 'push'));
  const toBranch = push.branches
    ? texts(push.branches).some((name) => /^(?:\*+|main|master|trunk|dev(?:elop)?)$/.test(name))
    : !push.tags;
  const gates = ['pull_request', 'merge_group', ...(toBranch ? ['push'] : [])].filter((event) =>
    events.includes(event),
  );
  if (gates.length === 0) return [];
  const github = { event_name: gates[0], workspace: '.', ref: 'refs/heads/change', ref_type: 'branch' };
  const jobs = await jobsOf(
    config,
    { github, gates, runner: { os: 'Linux', temp: '/tmp' } },
    { files, spend: budget(20_000_000) },
    0,
  );
  return jobs.map(({ name, scripts }) => {
    const why = firstFit(jobReasons, `${posix.basename(path)} ${name}`);
    return { name, scripts: scripts.map((script) => ({ ...script, why: script.why ?? why })) };
  });
}

const filled = (values: unknown, context: Table): Record<string, string> =>
  mapValues(values, (value) => interpolate(text(value), context));

const inputsOf = (declared: unknown, given: unknown, context: Table): Table =>
  filled({ ...mapValues(declared, (input) => at(input, 'default')), ...table(given) }, context);

function reasonOf(step: Table, context: Table): LeftOutReason | undefined {
  const skips = (event_name: string): boolean =>
    holds(text(step.if), { ...context, github: { ...table(context.github), event_name } }) === false;
  if (step.if && texts(context.gates).every(skips)) return 'conditional';
  return holds(text(step['continue-on-error']) || 'false', context) ? 'optional' : undefined;
}

async function jobsOf(config: Table, outer: Table, reading: Reading, depth: number): Promise<Job[]> {
  const jobs: Job[] = [];
  /** For each step that uses its matrix, the first job that runs it. A job may be copied for each version. */
  const firstJob = new Map<string, string>();
  for (const [name, job] of Object.entries(mapValues(config.jobs, table))) {
    const system = (matrix?: Table): string =>
      interpolate(JSON.stringify([job['runs-on'], job.with, matrix?.os]), { ...outer, matrix });
    const rows = rowsOf(at(job, 'strategy', 'matrix'));
    const onLinux = rows.filter((row) => !otherSystem.test(system(row)) && !otherTarget.test(JSON.stringify({ row })));
    // Rows that differ only in versions are one. A step is taken from the first of them in which it runs.
    const found = new Map<string, Script[]>();
    for (const matrix of onLinux.length > 0 ? onLinux : rows.slice(0, 1)) {
      reading.spend(JSON.stringify([job, config.env]).length);
      const base = { ...outer, matrix };
      const env = { ...filled(config.env, base) };
      const context = { ...base, env: { ...env, ...filled(job.env, { ...base, env }) } };
      const toolchains = list(job.steps).map((step) => {
        const uses = text(at(step, 'uses'));
        return /toolchain|setup-rust/.test(uses)
          ? `${uses} ${interpolate(text(at(step, 'with', 'toolchain')), context)}`
          : '';
      });
      const why =
        (onLinux.length === 0 ? 'other-os' : reasonOf(job, context)) ??
        (otherToolchain.test([...Object.values(matrix ?? {}).map(text), ...toolchains].join(' '))
          ? 'other-toolchain'
          : undefined) ??
        (job.services ? 'service' : undefined);
      const directory =
        at(job, 'defaults', 'run', 'working-directory') ?? at(config, 'defaults', 'run', 'working-directory');
      const variant = JSON.stringify(
        Object.entries(matrix ?? {}).filter(([key, value]) => !versionKey.test(key) && !versionValue.test(text(value))),
      );
      for (const [n, step] of (job.uses ? [job] : list(job.steps)).entries()) {
        const own = await scriptsOf(table(step), context, text(directory), reading, depth);
        const scripts = own.map((script) => ({ ...script, why: script.why ?? why }));
        const runs = (all: Script[] = []): number => all.filter((script) => !script.why).length;
        const same = JSON.stringify([variant, directory, job.env, step]);
        if (runs(scripts) > 0 && /\bmatrix\./.test(text(at(step, 'run'))) && !firstJob.has(same))
          firstJob.set(same, name);
        if ((firstJob.get(same) ?? name) !== name) continue;
        const key = `${variant} ${n}`;
        if (!found.has(key) || runs(scripts) > runs(found.get(key))) found.set(key, scripts);
      }
    }
    jobs.push({ name, scripts: [...found.values()].flat().map(relocated(job)) });
  }
  return jobs;
}

/** A job may check the repository out into a folder, or check out another in its place. */
function relocated(job: Table): (script: Script) => Script {
  const checkouts = list(job.steps)
    .filter((step) => text(at(step, 'uses')).includes('actions/checkout'))
    .map((step) => table(at(step, 'with')));
  const own = checkouts.find(({ repository }) => /^$|github\./.test(text(repository)));
  const root = folderAt('', text(own?.path));
  return (script) => {
    if (checkouts.length > 0 && !own) return { ...script, why: 'elsewhere' };
    return root && `${script.folder}/`.startsWith(`${root}/`)
      ? { ...script, folder: script.folder.slice(root.length + 1) }
      : script;
  };
}

/** A matrix that an earlier job computes is one row of which nothing is known. */
function rowsOf(matrix: unknown): (Table | undefined)[] {
  const { include, exclude, ...axes } = table(matrix);
  if ([matrix, include].some((value) => typeof value === 'string')) return [undefined];
  let rows: Table[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    const choices = Array.isArray(values) ? values.slice(0, mostRows) : [interpolate(text(values), {})];
    rows = rows.flatMap((row) => choices.map((value) => ({ ...row, [key]: value }))).slice(0, mostRows);
  }
  const agrees = (row: Table, other: Table, keys: string[]): boolean =>
    keys.every((key) => !(key in other) || JSON.stringify(row[key]) === JSON.stringify(other[key]));
  const entries = (given: unknown): Table[] => list(given).slice(0, mostRows).map(table);
  rows = rows.filter((row) => !entries(exclude).some((other) => agrees(row, other, Object.keys(other))));
  const added: Table[] = [];
  for (const extra of entries(include)) {
    const fitting = rows.filter((row) => agrees(row, extra, Object.keys(axes)));
    for (const row of fitting) Object.assign(row, extra);
    if (fitting.length === 0) added.push(extra);
  }
  return rows.length + added.length > 0 ? [...rows, ...added] : [{}];
}

async function scriptsOf(
  step: Table,
  outer: Table,
  directory: string,
  reading: Reading,
  depth: number,
): Promise<Script[]> {
  reading.spend(depth > deepest ? Infinity : 500 + JSON.stringify([step, outer.env]).length);
  const env = { ...mapValues(outer.env, text), ...filled(step.env, outer) };
  const context = { ...outer, env };
  const fill = (value: unknown): string => interpolate(text(value), context);
  const why = reasonOf(step, context);
  const uses = text(step.uses);
  if (!uses) {
    const folder = folderAt('', fill(step['working-directory'] ?? directory));
    const isShell = /^(?:bash|sh|$)/.test(text(step.shell));
    return [
      isShell
        ? { text: fill(step.run), folder, env, why }
        : { text: 'script', shown: text(step.run), folder, why: why ?? 'unknown' },
    ];
  }
  const { files } = reading;
  const path = ['', 'action.yml', 'action.yaml'].map((name) => posix.join(uses, name)).find(files.has);
  const source = path ? await files.read(path) : '';
  reading.spend(source.length * 5);
  const called = yamlIn(source);
  const inputs = inputsOf(called.inputs ?? at(called, 'on', 'workflow_call', 'inputs'), step.with, context);
  const scripts: Script[] = [];
  if (called.jobs) {
    for (const job of await jobsOf(called, { ...outer, inputs }, reading, depth + 1)) scripts.push(...job.scripts);
  } else if (at(called, 'runs', 'steps')) {
    for (const inner of list(at(called, 'runs', 'steps')))
      scripts.push(...(await scriptsOf(table(inner), { ...context, inputs }, '', reading, depth + 1)));
  } else {
    const input = (name: string): string => text(inputs[name]);
    const folder = folderAt('', input('working-directory') || input('build-root-directory'));
    scripts.push({ text: '', shown: uses.replace(/@.*/, ''), folder, env, ...actionScript(uses, input) });
  }
  return scripts.map((script) => ({ ...script, why: why ?? script.why }));
}
