import { posix } from 'node:path';
import { oneLine, plainText } from '../../workers/lib/text.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { type Call, callsOrRefusal, changingNothing, isCheck, leavesOf, newWalk } from './calls.ts';
import { bounded, Unreadable } from './config.ts';
import { workflow } from './github.ts';
import { pipeline } from './gitlab.ts';
import { husky, lefthook, manifestHooks, usualScripts } from './hooks.ts';
import { missedSteps } from './missed.ts';
import { preCommitFile, preCommitHooks } from './pre-commit.ts';
import { quoted } from './shell.ts';
import { type CiStep, type Job, type LeftOutReason, leftOutText, type Role, type RunStep } from './steps.ts';

type Reader = (files: ProjectFiles, path: string) => Promise<Job[]>;

const readers: { file: RegExp; read: Reader; isHook?: true }[] = [
  { file: /^\.(?:github|gitea|forgejo)\/workflows\/(?!autofix)[^/]+\.ya?ml$/, read: workflow },
  { file: /^\.github\/workflows\/autofix[^/]*\.ya?ml$/, read: workflow, isHook: true },
  { file: /^\.gitlab-ci\.ya?ml$/, read: pipeline },
  { file: new RegExp(`^${preCommitFile}$`), read: (files) => preCommitHooks(files), isHook: true },
  { file: /^(?:[^/]+\/)?\.husky\/pre-(?:commit|push)$/, read: husky, isHook: true },
  { file: /^(?:\.config\/|\.)?lefthook\.ya?ml$/, read: lefthook, isHook: true },
  { file: /^package\.json$/, read: manifestHooks, isHook: true },
  { file: /^(?:package\.json|Makefile|[jJ]ustfile)$/, read: usualScripts, isHook: true },
];

/** A linter needs no database, whatever else its job does. */
const spared: Partial<Record<LeftOutReason, RegExp>> = {
  service: /lint|format|build|setup/,
  secret: /lint|format|build/,
  browser: /lint|format/,
  'other-toolchain': /lint|format/,
  'other-os': /lint|format/,
  release: /lint|format|test/,
};

/** The steps of a project's CI and hooks, in their order and each once. No process is started. */
export async function readCi(project: ProjectFiles): Promise<CiStep[]> {
  const files = remembering(project);
  const steps: CiStep[] = [];
  let hasCi = false;
  for (const { file, read, isHook } of readers) {
    // A hook mostly repeats a check of CI, on fewer files.
    const earlier = steps.flatMap((step) => (isHook && step.role !== 'left-out' ? step : []));
    const repeats = (step: CiStep): boolean =>
      step.role !== 'left-out' &&
      earlier.some(
        (other) => other.tool === step.tool && other.folder === step.folder && (other.format || !step.format),
      );
    // Where CI runs checks, a script that it does not run is no gate.
    if (read === usualScripts && hasCi) continue;
    for (const path of files.paths.filter((path) => file.test(path))) {
      const found = await stepsIn(path, files, read);
      const missed: CiStep[] = isHook ? await missedSteps(found, { lint: earlier.map(fromRoot) }, files) : found;
      const isNew = (step: CiStep): boolean =>
        step.role === 'left-out' || step.role === 'setup' || missed.includes(step);
      steps.push(...found.filter((step) => isNew(step) && !repeats(step)));
      hasCi ||= !isHook && found.some(({ role }) => role !== 'left-out' && role !== 'setup');
    }
  }
  const running = new Set(steps.flatMap((step) => (step.role === 'left-out' ? [] : `${step.folder} ${step.text}`)));
  const seen = new Set<string>();
  return steps.filter((step) => {
    const key = `${step.folder} ${step.role === 'left-out' ? step.text : step.command}`;
    if (step.role === 'left-out' && running.has(key)) return false;
    return (
      seen.size <
      seen.add(step.role === 'left-out' ? `${step.why === 'elsewhere' ? '' : step.folder} ${step.text}` : key).size
    );
  });
}

const fromRoot = ({ folder, command }: RunStep): string => `cd ${quoted(folder || '.')} && ${command}`;

const shown = (text: string): string =>
  oneLine(text.slice(0, 2000).replace(/\$(?:UNKNOWN|SECRET)_VALUE(?:"")?/g, '…'), 200);

function remembering(files: ProjectFiles): ProjectFiles {
  const texts = new Map<string, Promise<string>>();
  return {
    ...files,
    read: (path) => texts.get(path) ?? texts.set(path, files.read(path)).get(path) ?? files.read(path),
  };
}

async function stepsIn(path: string, files: ProjectFiles, read: Reader): Promise<CiStep[]> {
  const steps: CiStep[] = [];

  try {
    const walk = newWalk(files, bounded(await files.read(path)));
    for (const { name, scripts } of await read(files, path)) {
      const source = shown(name ? `${path}, ${name}` : path);
      const calls: Call[] = [];
      for (const script of scripts) calls.push(...(await callsOrRefusal(script, walk)));
      const chosen = choose(calls);
      const installs = chosen.flatMap(leavesOf).filter(({ bare }) => bare.startsWith('go install '));
      steps.push(...chosen.flatMap((call) => stepOf(withGoTool(call, installs), source)));
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    steps.push({ source: shown(path), folder: '', text: shown(path), role: 'left-out', why: 'unreadable' });
  }
  return steps;
}

/** Takes each call whole where it can be, and else what it calls. */
function choose(calls: Call[]): Call[] {
  const chosen: Call[] = [];
  let needs: LeftOutReason | undefined;
  for (const call of calls.flatMap(parted)) {
    const last = chosen.at(-1);
    // `out=$(gofmt -l .)` has been made to fail by itself.
    const kept = last?.kind === 'format' && /^(\w+)=/.exec(last.text)?.[1];
    if (kept && call.kind === 'unknown' && call.text.includes(kept)) continue;
    // Tests need what their job has set up before them.
    if (!call.why && call.kind === 'variant') needs = 'variant';
    if (!call.why && /^docker[ -]compose (?:.* )?up\b|^docker run .*(?:-d|--detach)\b/.test(call.bare))
      needs = 'service';
    if (call.kind === 'test') call.why ??= needs;
    if (call.kind !== 'diff') chosen.push(call);
    else if (last && /build|unknown/.test(last.kind)) {
      const command = changingNothing(last.command);
      chosen.splice(last.kind === 'build' ? chosen.length : -1, 1, {
        ...last,
        kind: 'lint',
        command,
        text: `${last.text} && ${call.text}`,
        why: last.why ?? call.why,
      });
    } else if (last?.kind !== 'format' && last?.kind !== 'diff') chosen.push({ ...call, kind: 'unknown' });
  }
  return chosen;
}

function parted(call: Call): Call[] {
  if (call.kind === 'noise') return [];
  const below = (each: Call): Call[] => (each.inner ?? []).flatMap((inner) => [inner, ...below(inner)]);
  const all = below(call).filter(({ kind }) => kind !== 'noise');
  const kinds = new Set(all.map(({ kind }) => (kind === 'format' ? 'lint' : kind)));
  // What is not understood may stay in a script that is named for a check.
  const mayStay = (kind: string): boolean =>
    kind === 'build' || (kind === 'unknown' && isCheck(call.named ?? 'unknown'));
  const isMixed = [...kinds].filter((kind) => !mayStay(kind)).length > 1;
  const isAltered = all.some(({ altered, why }) => altered || why === 'optional');
  if (
    !call.inner ||
    !(call.altered || (all.some(({ kind }) => isCheck(kind)) && (isMixed || isAltered)) || kinds.has('diff'))
  )
    return [call];
  return call.inner.flatMap((inner) =>
    parted({ ...inner, why: call.why === 'expression' ? inner.why : (call.why ?? inner.why) }),
  );
}

/** CI has Go's own folder of programs on PATH, and a sandbox does not. */
function withGoTool(call: Call, installs: Call[]): Call {
  const source = installs.find(({ bare }) => bare.includes(`/${call.tool.split(' ')[0]}@`));
  if (!source || call.install || !isCheck(call.kind)) return call;
  const onPath = (command: string): string => `export PATH=~/tools/go:"$PATH" && ${command}`;
  return {
    ...call,
    install: `GOTOOLCHAIN=auto GOBIN=~/tools/go ${source.bare}`,
    command: onPath(call.command),
    format: call.format && onPath(call.format),
  };
}

function stepOf(call: Call, source: string): CiStep[] {
  const { kind, folder, command, tool } = call;
  const place = { source, folder: folder.includes('$') ? '' : folder, text: shown(call.text) };
  const why = call.why && !spared[call.why]?.test(kind) ? call.why : undefined;
  // What prepares a job that does not run is of no interest.
  if (why && /setup|system|variant/.test(kind)) return [];
  const own = Object.hasOwn(leftOutText, kind) && (kind !== 'unknown' || !why) ? (kind as LeftOutReason) : why;
  if (own || plainText(command) !== command) return [{ ...place, role: 'left-out', why: own ?? 'unknown' }];
  const leaves = call.inner ? leavesOf(call) : [call];
  const joined = (key: 'format' | 'install'): string => {
    const each = [call, ...leaves].flatMap((leaf) => {
      const path = posix.relative(folder, leaf.folder);
      return leaf[key] ? (path ? `(cd ${quoted(path)} && ${leaf[key]})` : leaf[key]) : [];
    });
    return [...new Set(each)].join(' && ');
  };
  const [format, install] = [joined('format'), joined('install')];
  return [{ ...place, role: kind as Role, command, tool, ...(format && { format }), ...(install && { install }) }];
}
