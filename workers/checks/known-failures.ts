// `known_failures` excuses named tests and nothing else. A failing test would also keep the commands after it from
// running, and hide their exit codes, so the suite is run one command at a time.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { ownName } from './reports/names.ts';

/** A pattern fits a test's whole name, or its own title without its file and groups. `*` stands for any text. */
export function isKnownFailure(name: string, patterns: readonly string[]): boolean {
  const title = ownName(name).replace(/^[^\s[]*::/, '');
  return patterns.some((pattern) => fits(name, pattern) || fits(title, pattern));
}

/** Not a path glob: a test's name may hold slashes and brackets, which mean nothing here. */
function fits(text: string, pattern: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === pattern;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of rest) at = at < 0 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length;
  return at >= 0 && text.slice(at).endsWith(last);
}

const quoted = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)|`[^`]*`|(?<=^|\s)#[^\n]*/gs;
/** Shell syntax across which a script cannot be cut. */
const controlFlow = /\|\||<<|\$\?|[({]\s|\(\w|(?<![&>])&(?![&>])|[&|]\s*\n|\b(?:if|for|while|until|case|trap|exit)\s/;
/** A command that only changes its shell, so that the later ones need it too. */
const changesShell = /^(?:(?:cd|export|set|unset|source|\.|umask|ulimit)\s|\w+=\S*$)/;
const packageScript = /^(?:npm|pnpm|yarn)\s+(?:run\s+([\w:.-]+)|(test))$/;
const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()) });

/** The commands of `script`, each able to run alone. The script passes if they all do. */
export async function commandsOf(script: string, workspace: string): Promise<string[]> {
  const scripts = await readFile(join(workspace, 'package.json'), 'utf8')
    .then((text) => manifestSchema.parse(JSON.parse(text)).scripts)
    .catch(() => ({}));
  const commands = split(script, scripts, []);
  return commands.length > 1 ? commands : [script];
}

function split(script: string, scripts: Record<string, string>, callers: string[]): string[] {
  const bare = script.trim().replace(quoted, (text) => '_'.repeat(text.length));
  if (controlFlow.test(bare)) return [script];
  const cuts = [...bare.matchAll(/&&|[;\n]|$/g)];
  const stopsAtFailure = /\bset\s+-\w*e/.test(bare);
  const lastStatement = cuts.findLastIndex(([cut]) => cut === ';' || cut === '\n');

  const commands: string[] = [];
  const setup: string[] = [];
  for (const [at, { index }] of cuts.entries()) {
    const previous = cuts[at - 1];
    const part = script
      .trim()
      .slice(previous ? previous.index + previous[0].length : 0, index)
      .trim();
    if (part === '' || part.startsWith('#')) continue;
    if (changesShell.test(part)) setup.push(part);
    // The shell takes its exit code from the last statement alone.
    else if (at <= lastStatement && !stopsAtFailure) commands.push(`${[...setup, part].join('\n')}\ntrue`);
    else {
      const inRoot = !setup.some((line) => line.startsWith('cd'));
      const inner = inRoot ? insidePackageScript(part, scripts, callers) : [part];
      commands.push(...inner.map((command) => [...setup, command].join('\n')));
    }
  }
  return commands;
}

/** `npm test` may stand for several commands. One that stands for a single command is left as it is. */
function insidePackageScript(command: string, scripts: Record<string, string>, callers: string[]): string[] {
  const [, run, test] = packageScript.exec(command) ?? [];
  const name = run ?? test;
  if (!name || callers.includes(name) || !Object.hasOwn(scripts, name)) return [command];
  const inner = [`pre${name}`, name, `post${name}`].flatMap((each) =>
    Object.hasOwn(scripts, each) ? split(scripts[each] ?? '', scripts, [...callers, name]) : [],
  );
  return inner.length > 1 ? inner.map((each) => `PATH="$PWD/node_modules/.bin:$PATH"\n${each}`) : [command];
}
