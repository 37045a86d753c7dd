// The targets of a Makefile or a justfile, read line by line. Conditions are not weighed.
import { posix } from 'node:path';
import { bounded, budget } from './config.ts';
import { folderAt, unquoted } from './shell.ts';
import { type Called, type Caller, unknownValue } from './steps.ts';

const dialects = {
  make: { files: ['GNUmakefile', 'Makefile', 'makefile'], variable: /\$\$|\$[({]([\w.-]+)[)}]/g, body: /^\t/ },
  just: { files: ['justfile', 'Justfile', '.justfile'], variable: /\{\{ *([^{}]*?) *\}\}/g, body: /^[\t ]/ },
};

interface Recipe {
  needs: string;
  lines: string[];
}

export async function recipes({ words, folder, files, env }: Caller): Promise<Called | undefined> {
  const program = words[0]?.endsWith('just') ? 'just' : 'make';
  const dialect = dialects[program];
  const given = words.slice(1).map(unquoted);
  if (given.includes('-C')) folder = folderAt(folder, given.splice(given.indexOf('-C'), 2)[1] ?? '');
  const path = dialect.files.map((name) => posix.join(folder, name)).find(files.has);
  if (!path) return undefined;

  const values = new Map(Object.entries({ ...env, MAKE: 'make', CURDIR: '.', PWD: '.' }));
  const targets = new Map<string, Recipe[]>();
  let source = bounded(await files.read(path));
  for (const [line, other = ''] of [...source.matchAll(/^(?:-?include|import) +['"]?([\w./-]+).*/gm)].slice(0, 20)) {
    const included = bounded(await files.read(folderAt(folder, other)));
    source = bounded(source.replace(line, () => included));
  }
  let open: string[] = [];
  for (const line of source.replace(/\\\n\s*/g, ' ').split('\n')) {
    const [, name, how, value = ''] = /^(?:export )?([\w.-]+)\s*([:?+]*)=(.*)/.exec(line) ?? [];
    const [, heads, needs = ''] = /^@?([^\s#:][^#:]*)::?(?!=)([^#]*)/.exec(line) ?? [];
    if (dialect.body.test(line)) open.push(line.trim());
    else if (name) {
      const own = value.replace(/#.*/, '').trim();
      if (how === '+') values.set(name, `${values.get(name) ?? ''} ${own}`);
      else if (how !== '?' || !values.has(name)) values.set(name, program === 'just' ? unquoted(own) : own);
    } else if (heads && !needs.includes('=')) {
      const [first = '', ...others] = heads.trim().split(/\s+/);
      // In a justfile the other words are parameters.
      for (const word of program === 'just' ? others : [])
        values.set(word.replace(/^[*+$]|=.*/g, ''), unquoted(word.split('=')[1] ?? ''));
      open = [];
      for (const head of program === 'just' ? [first] : [first, ...others])
        targets.set(head, [...(targets.get(head) ?? []).slice(-20), { needs, lines: open }]);
    }
  }
  const overrides = given.filter((word) => /^\w+=/.test(word));
  for (const word of overrides) values.set(word.replace(/=.*/s, ''), word.replace(/^\w+=/, ''));

  const spend = budget(200_000);
  const expand = (text: string, depth = 0): string =>
    text.replace(dialect.variable, (whole, name?: string) => {
      if (whole === '$$') return '\0';
      const value = values.get(name ?? '') ?? (program === 'make' ? '' : unknownValue);
      spend(value.length + 20);
      return depth > 8 ? unknownValue : expand(value, depth + 1);
    });
  // Of make's functions only `shell` has a like in a shell.
  const shell = (line: string): string =>
    expand(line)
      .replace(/^[@+]*-(.*)/, '$1 || true')
      .replace(/^[@+]+/, '')
      .replace(/^\$\((?:info|warning) .*\)$/, '')
      .replace(/\$\(shell /g, '\0(')
      .replace(program === 'make' ? /\$(?:\([^()]*\)|[@<^*])/g : /$^/, unknownValue)
      .replaceAll('\0', '$');
  const call = (target: string): string => [program, target, ...words.filter((word) => /^\w+=/.test(word))].join(' ');

  const named = given.filter((word) => /^[^-\d][^=]*$/.test(word));
  const wanted = program === 'just' ? named.filter((word, n) => n === 0 || targets.has(word)) : named;
  if (wanted.length > 1) return { scripts: wanted.map((target) => ({ text: call(target), folder })) };
  const name =
    wanted[0] ?? values.get('.DEFAULT_GOAL') ?? [...targets.keys()].find((head) => !head.startsWith('.')) ?? '';
  const own = targets.get(name) ?? targets.get('%') ?? [];
  const lines = own.flatMap((recipe) => recipe.lines);
  const needs = expand(own.map((recipe) => recipe.needs).join(' ')).replaceAll('%', name);
  const before = needs.split(/\s+/).filter((need) => targets.has(need));
  const body = lines[0]?.startsWith('#!') ? [lines.map(shell).join('\n')] : lines.map(shell);
  return { name, scripts: [...before.map(call), ...body].map((text) => ({ text, folder })) };
}
