// Tells what each command of a script is, by way of all that it calls.
import { posix } from 'node:path';
import { shellQuote } from '../../workers/lib/shell.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { budget, Unreadable } from './config.ts';
import { follow } from './follow.ts';
import { goalKinds, goalsOf } from './jvm.ts';
import { quoted, type Statement, statementsIn, wordsOf } from './shell.ts';
import { type LeftOutReason, type Script, secretValue } from './steps.ts';
import * as tools from './tools.ts';
import { firstFit, type Kind } from './tools.ts';

export interface Call {
  kind: Kind;
  text: string;
  folder: string;
  /** Runs alone, with its variables. */
  command: string;
  /** From the program's name on. */
  bare: string;
  tool: string;
  format?: string | undefined;
  install?: string | undefined;
  /** What it calls. */
  inner?: Call[] | undefined;
  /** It must run as `command` has it, and not by way of its caller. */
  altered?: boolean;
  /** As it was given it cannot fail, or it rewrites. */
  onlyRewrites?: boolean;
  /** What its name says that it is. */
  named?: Kind | undefined;
  /** What keeps it from running, though `kind` is known. */
  why?: LeftOutReason | undefined;
}

export interface Walk {
  files: ProjectFiles;
  spend(cost: number): void;
  /** The variables that are for CI's own use. */
  plumbing: Set<string>;
}

const callCost = 2000;

/** `source` is the text of the file that is being read. */
export function newWalk(files: ProjectFiles, source = ''): Walk {
  const spend = budget(15_000_000);
  async function read(path: string): Promise<string> {
    const text = await files.read(path);
    spend(text.length / 4);
    return text;
  }
  return { files: { ...files, read }, spend, plumbing: new Set(plumbingIn(source)) };
}

/** The variables that a text reads itself, or that only name a row of the matrix. */
function plumbingIn(text: string): string[] {
  const uses = text.matchAll(/(?:\$\{?|env\.)(\w+)|^ *(\w+): .{0,80}\{\{.{0,80}(?:version|\.os\b|python|node)/gm);
  return [...uses].map(([, read, set]) => read ?? set ?? '').filter((name) => !tools.toolVariables.test(name));
}

/** Fails if the command changes a file. The agent's own edits are in the diff too, so that is compared with what it was. */
export const changingNothing = (command: string): string =>
  `before=$(git diff) && ${command} && after=$(git diff) && test "$before" = "$after"`;

export const leavesOf = (call: Call): Call[] => call.inner?.flatMap(leavesOf) ?? [call];
export const isCheck = (kind: Kind): boolean => kind === 'test' || kind === 'lint' || kind === 'format';

const longestCommand = 2000;
const hasSubcommands = /^(?:go mod|go|cargo|ruff|biome|deno|dotnet|next|ng) [a-z][\w-]*/;

/** A file that one script calls may be unreadable, and the others are still of use. */
export function callsOrRefusal(script: Script, walk: Walk): Promise<Call[]> {
  return callsIn(script, walk, []).catch((error: unknown) => {
    if (!(error instanceof Unreadable)) throw error;
    const text = script.shown ?? script.text;
    return text ? [{ kind: 'unreadable', text, folder: script.folder, command: '', bare: script.text, tool: '' }] : [];
  });
}

async function callsIn(script: Script, outer: Walk, callers: string[]): Promise<Call[]> {
  outer.spend(script.text.length * 20);
  const walk = { ...outer, plumbing: new Set([...outer.plumbing, ...plumbingIn(script.text)]) };
  const calls: Call[] = [];
  for (const statement of await statementsIn(script)) {
    if (callers.length > 30) throw new Unreadable();
    const call = await (statement.parts ? compound : simple)(statement, script, walk, callers);
    const isSecret = Object.entries(statement.env).some(
      ([name, value]) => value.includes(secretValue) && !tools.harmlessSecrets.test(name),
    );
    const why = statement.optional || tools.neverFails.test(call.bare) ? 'optional' : undefined;
    const isCross =
      /^(?!linux$|amd64$)./.test(statement.env.GOOS || statement.env.GOARCH || '') ||
      /\bGOOS=(?!linux)/.test(statement.text);
    call.why = why ?? script.why ?? call.why ?? (isCross ? 'other-os' : isSecret ? 'secret' : undefined);
    calls.push({ ...call, text: script.shown ?? call.text });
  }
  return calls;
}

function withVariables(env: Statement['env'], command: string, { plumbing }: Walk): string {
  const isForCi = (name: string): boolean => plumbing.has(name) || tools.droppedVariables.test(name);
  const kept = Object.entries(env).filter(([name, value]) => value && !value.includes('$') && !isForCi(name));
  const given = kept.map(([name, value]) => `${name}=${quoted(value)} `).join('');
  return given && /&&|\|/.test(command) ? `export ${given}&& ${command}` : given + command;
}

/** Whether it reads a variable that nothing here sets. */
function lacksValue(text: string): LeftOutReason | undefined {
  const names = [...text.replace(/'[^']*'/g, '').matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, name]) => name);
  const lacks = names.some(
    (name) =>
      !/^(?:HOME|PWD|PATH)$/.test(name ?? '') && !new RegExp(`\\b${name}=|(?:for|read(?: -r)?) ${name}\\b`).test(text),
  );
  return text.includes(secretValue) ? 'secret' : lacks || /\$UNKNOWN/.test(text) ? 'expression' : undefined;
}

async function simple({ text, folder, env }: Statement, script: Script, walk: Walk, callers: string[]): Promise<Call> {
  walk.spend(callCost + JSON.stringify(env).length);
  if (text.length > longestCommand) return { kind: 'unknown', text, folder, command: text, bare: '', tool: '' };
  const trimmed = tools.droppedFlags.reduce(
    (each, [command, flags]) => (command.test(each) ? each.replace(flags, '') : each),
    text,
  );
  const kept = tools.replaced(trimmed, tools.standIns);
  const [pattern = /^/, download = '', after = ''] = tools.downloaders.find(([pattern]) => pattern.test(kept)) ?? [];
  const offline = kept.replace(pattern, after);
  const launcher = tools.launchers.exec(offline)?.[0] ?? '';
  const words = wordsOf(offline.slice(launcher.length));
  const program = offline.slice(launcher.length);
  const bare = program.replace(/^\S*\//, '');
  const unpinned = bare.replace(/^([^\s@]+)@\S+/, '$1');
  const finish = (command: string): string => withVariables(env, script.wrap?.(command) ?? command, walk);
  const call: Call = {
    kind: firstFit(tools.kinds, unpinned) ?? script.role ?? 'unknown',
    text,
    folder,
    command: finish(offline),
    bare,
    tool: hasSubcommands.exec(unpinned)?.[0] ?? unpinned.replace(/ .*/s, ''),
    install: script.install ?? (download ? kept.replace(pattern, download) : undefined),
    altered: kept !== text || download !== '',
    why:
      lacksValue(`${kept} ${folder}`) ??
      (folder && !walk.files.paths.some((path) => path.startsWith(`${folder}/`)) ? 'elsewhere' : undefined),
  };

  const key = `${folder} ${kept}`;
  const asGiven = kept.slice(0, Math.max(kept.length - program.length, 0));
  const called = callers.includes(key)
    ? undefined
    : await follow({ words, launcher: asGiven, folder, env, files: walk.files });
  if (called && (called.scripts.length > 0 || call.kind === 'unknown')) {
    const named = firstFit(tools.kindsByName, called.name ?? '');
    const inner: Call[] = [];
    for (const each of called.scripts) {
      // `poetry run make lint` puts the environment on PATH for all that make runs.
      const within = (command: string): string => (script.wrap ?? String)(each.wrap?.(command) ?? launcher + command);
      const wrap = called.apart ? each.wrap : within;
      inner.push(...(await callsIn({ ...each, env: { ...env, ...each.env }, wrap }, walk, [...callers, key])));
    }
    if (inner.length === 0) return byName(call, named);
    return { ...call, ...judged(inner, named), named, altered: called.apart || call.altered };
  }

  const builder = /^(mvn|gradle)w? /.exec(bare)?.[1];
  const [goal = ''] = goalsOf(words);
  if (builder) Object.assign(call, { kind: firstFit(goalKinds, goal) ?? 'unknown', tool: `${builder} ${goal}` });
  if (
    call.kind === 'test' &&
    /e2e/.test(bare) &&
    /"[^"]*(?:playwright|cypress|puppeteer)/.test(await walk.files.read('package.json'))
  )
    return { ...call, kind: 'browser' };
  if (
    call.tool === 'tsc' &&
    /"noEmit": *true/.test(await walk.files.read(posix.join(folder, 'tsconfig.json'))) &&
    !/ -/.test(bare)
  )
    call.kind = 'lint';
  if (call.tool === 'ruff check' && !bare.includes('--no-fix') && (await tools.ruffFixes(walk.files, folder)))
    return { ...call, command: finish(`${offline} --no-fix`), altered: true };
  if (call.tool === 'golangci-lint' && !call.install && words[0] === call.tool) {
    const { install, bin } = await tools.golangciLintFor(walk.files);
    const wrap = (command: string): string => (script.wrap ?? String)(bin + command);
    return { ...(await simple({ text, folder, env }, { ...script, install, wrap }, walk, callers)), altered: true };
  }
  if (script.format) return { ...call, format: finish(script.format) };
  if (script.role === 'format') return { ...call, format: `(${call.command} || true)` };
  const rewritten = tools.replaced(offline, tools.rewriters);
  if (rewritten !== offline)
    return { ...call, kind: call.kind === 'lint' ? 'lint' : 'format', format: finish(rewritten) };
  return { ...call, ...asFormatter(bare, (rest) => finish(offline.slice(0, -bare.length) + rest), script) };
}

/** A formatter's two commands, whichever of them was given. */
function asFormatter(bare: string, finish: (command: string) => string, script: Script): Partial<Call> {
  const row = tools.formatters.find(({ head }) => head.test(bare));
  const head = row?.head.exec(bare)?.[0];
  if (!row || !head) return {};
  const flags = (names = '$^'): RegExp => new RegExp(` (?:${names})(?= |$)`, 'g');
  const given = bare.slice(head.length);
  const rest = given.replace(flags(row.modes), '').replace(flags(row.fails), '');
  const where = row.lists && !script.wrap?.('').includes('xargs') && !/ [^-]/.test(rest) ? ' .' : '';
  const as = (flag = ''): string => finish(`${head}${flag && ` ${flag}`}${rest}${where}`);
  const fails = flags(row.fails).test(given) && !(row.write && flags(row.modes).test(given));
  const listed = `files=$(${as(row.check)}) && echo "$files" && test -z "$files"`;
  const command = row.lists ? listed : fails ? finish(bare) : as(row.check);
  return {
    kind: 'format',
    format: as(row.write),
    command,
    ...(command !== finish(bare) && { altered: true, onlyRewrites: true }),
  };
}

/** A pipeline, a loop or a test. It runs whole or not at all. */
async function compound(statement: Statement, script: Script, walk: Walk, callers: string[]): Promise<Call> {
  const { text, folder, env, parts = [] } = statement;
  const inner: Call[] = [];
  for (const part of parts) {
    const call = await simple({ text: part, folder, env }, script, walk, callers);
    inner.push(
      /^git diff\b(?!.*(?:\.\.|origin))/.test(part) && /\bexit 1|^test |^\[/.test(text)
        ? { ...call, kind: 'diff' }
        : call,
    );
  }
  const telling = inner.filter(({ kind }) => kind !== 'noise');
  const [first] = telling;
  // Whatever is built around a formatter or a diff is there to make it fail.
  if (first && telling.every(({ kind, tool }) => tool === first.tool && /format|diff/.test(kind)))
    return { ...first, text, altered: true, onlyRewrites: false };
  const whole = `bash -eo pipefail -c ${shellQuote(text)}`;
  // A search that fails on a match is a check, though each of its parts is harmless.
  const { kind } =
    telling.length === 0 && /^!|\bexit 1|^test |^\[|^diff /.test(text) ? { kind: 'unknown' as const } : judged(inner);
  const command = withVariables(env, script.wrap?.(whole) ?? whole, walk);
  return {
    kind,
    text,
    folder,
    command,
    bare: telling.length === 1 && first ? first.bare : text,
    tool: first?.tool ?? '',
    install: script.install,
    why: lacksValue(`${text.slice(0, longestCommand)} ${folder}`),
  };
}

/** A formatter that is known only by its name may never fail. */
function byName(call: Call, named: Kind = 'unknown'): Call {
  const checked = named === 'format' && { command: changingNothing(call.command), format: call.command, altered: true };
  return { ...call, kind: named, ...checked };
}

/** What a script is, from what it calls and from its name. */
function judged(calls: Call[], named?: Kind): Pick<Call, 'kind' | 'inner'> & Partial<Call> {
  if (named && /benchmark|browser|release/.test(named) && !calls.some(({ kind }) => kind === 'lint'))
    return { kind: named };
  const all = new Set<Kind>(calls.map(({ kind }) => kind).filter((kind) => kind !== 'noise'));
  const isTold = named && (all.has(named) || (/lint|format/.test(named) && (all.has('lint') || all.has('format'))));
  // `tsc` is a check, whatever it writes, in a script that is named for one.
  const checksTypes = named === 'lint' || (named === 'test' && all.size === 1);
  const inner = calls.map((call): Call => {
    if (call.kind === 'unknown' && !isTold) return { ...byName(call, named), inner: undefined };
    return checksTypes && call.kind === 'build' && /tsc|tsgo/.test(call.tool) ? { ...call, kind: 'lint' } : call;
  });
  const first = (wanted: RegExp): Call | undefined => inner.find(({ kind }) => wanted.test(kind));
  const main = [
    /^test/,
    /^lint/,
    /^format/,
    /^(?!build|setup|system|unknown|noise|diff)/,
    /build/,
    /^(?!noise|setup)/,
    /setup/,
  ]
    .map(first)
    .find(Boolean);
  return { kind: main?.kind ?? 'noise', tool: main?.tool ?? '', inner };
}
