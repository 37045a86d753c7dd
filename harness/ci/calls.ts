// Tells what each command of a script is, by way of all that it calls.
import { shellQuote } from '../../workers/lib/shell.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { Unreadable } from './config.ts';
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
  inner?: Call[];
  /** It must run as `command` has it, and not by way of its caller. */
  altered?: boolean;
  /** What keeps it from running, though `kind` is known. */
  why?: LeftOutReason | undefined;
}

export interface Walk {
  files: ProjectFiles;
  callsLeft: number;
  /** The text of the file that is being read. */
  source: string;
}

export const newWalk = (files: ProjectFiles, source = ''): Walk => ({ files, source, callsLeft: 5000 });
export const leavesOf = (call: Call): Call[] => call.inner?.flatMap(leavesOf) ?? [call];
export const isCheck = (kind: Kind): boolean => kind === 'test' || kind === 'lint' || kind === 'format';

const longestCommand = 2000;
const hasSubcommands = /^(?:go mod|go|cargo|ruff|biome|deno|dotnet|next|ng) [a-z][\w-]*/;

export async function callsIn(script: Script, walk: Walk, callers: string[] = []): Promise<Call[]> {
  const calls: Call[] = [];
  for (const statement of await statementsIn(script)) {
    if (walk.callsLeft-- < 0 || callers.length > 30) throw new Unreadable();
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

function withVariables(env: Statement['env'], command: string, source: string): string {
  const isForCi = (name: string): boolean =>
    tools.droppedVariables.test(name) ||
    (!tools.toolVariables.test(name) &&
      new RegExp(String.raw`(?:\$\{?|env\.)${name}\b|\b${name}: .*\{\{.*(?:version|\.os\b|python|node)`).test(source));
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
  if (text.length > longestCommand) return { kind: 'unknown', text, folder, command: text, bare: '', tool: '' };
  const kept = tools.droppedFlags.reduce((command, flag) => command.replace(flag, ''), text).trim();
  const [pattern = /^/, download = '', after = ''] = tools.downloaders.find(([pattern]) => pattern.test(kept)) ?? [];
  const offline = kept.replace(pattern, after);
  const launcher = tools.launchers.exec(offline)?.[0] ?? '';
  const words = wordsOf(offline.slice(launcher.length));
  const program = offline.slice(launcher.length);
  const bare = program.replace(/^\S*\//, '');
  const finish = (command: string): string =>
    withVariables(env, script.wrap?.(command) ?? command, walk.source + script.text);
  const call: Call = {
    kind: firstFit(tools.kinds, bare) ?? script.role ?? 'unknown',
    text,
    folder,
    command: finish(offline),
    bare,
    tool: hasSubcommands.exec(bare)?.[0] ?? bare.replace(/[@ ].*/s, ''),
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
      const wrap =
        each.wrap ?? (called.apart ? undefined : (command: string) => (script.wrap ?? String)(launcher + command));
      inner.push(...(await callsIn({ ...each, env: { ...env, ...each.env }, wrap }, walk, [...callers, key])));
    }
    if (inner.length === 0) return { ...call, kind: named ?? 'unknown' };
    return { ...call, ...judged(inner, named), altered: called.apart || call.altered };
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
  if (script.role === 'format') return { ...call, format: `(${call.command} || true)` };
  const rewritten = tools.rewriters.reduce((command, [check, write]) => command.replace(check, write), offline);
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
  return { kind: 'format', format: as(row.write), command, ...(command !== finish(bare) && { altered: true }) };
}

/** A pipeline, a loop or a test. It runs whole or not at all. */
async function compound(statement: Statement, script: Script, walk: Walk, callers: string[]): Promise<Call> {
  const { text, folder, env, parts = [] } = statement;
  const inner: Call[] = [];
  for (const part of parts) {
    if (walk.callsLeft-- < 0) throw new Unreadable();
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
    return { ...first, text, altered: true };
  const whole = `bash -eo pipefail -c ${shellQuote(text)}`;
  // A search that fails on a match is a check, though each of its parts is harmless.
  const { kind } =
    telling.length === 0 && /^!|\bexit 1|^test |^\[|^diff /.test(text) ? { kind: 'unknown' as const } : judged(inner);
  const command = withVariables(env, script.wrap?.(whole) ?? whole, walk.source + script.text);
  return {
    kind,
    text,
    folder,
    command,
    bare: text,
    tool: first?.tool ?? '',
    install: script.install,
    why: lacksValue(`${text.slice(0, longestCommand)} ${folder}`),
  };
}

/** What a script is, from what it calls and from its name. */
function judged(calls: Call[], named?: Kind): Pick<Call, 'kind' | 'inner'> & Partial<Call> {
  if (named && /benchmark|browser|release/.test(named) && !calls.some(({ kind }) => kind === 'lint'))
    return { kind: named };
  const isTold = calls.some(({ kind }) => kind === named || (kind === 'format' && named === 'lint'));
  const inner = calls.map((call) => {
    // `tsc` in a script named `typecheck` is a check, whatever it writes.
    const takesName =
      call.kind === 'unknown' ? !isTold : call.kind === 'build' && named === 'lint' && /tsc|tsgo/.test(call.tool);
    return takesName && named ? { ...call, kind: named } : call;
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
