// tox and nox build environments from the network. So `setup` has them build those, and the commands run without them.
import { posix } from 'node:path';
import { parse } from 'smol-toml';
import { at, bounded, list, type Table, table, texts, Unreadable } from './config.ts';
import { quoted, unquoted, wordsOf } from './shell.ts';
import { type Called, type Caller, type Script, unknownValue } from './steps.ts';
import { firstFit, kinds, launchers, registries } from './tools.ts';

function valuesOf(words: string[], flag: RegExp): string[] {
  const start = words.findIndex((word) => flag.test(word));
  const after = start < 0 ? [] : [...(words[start] ?? '').split('=').slice(1), ...words.slice(start + 1), '-'];
  return after
    .slice(
      0,
      after.findIndex((word) => word.startsWith('-')),
    )
    .flatMap((word) => unquoted(word).split(','));
}

/**
 * Tests run in the project's own environment, since these hold a copy of the package that edits do not reach.
 * `options` ends with the one that places the environments: in the checkout, a linter of `.` would read them.
 */
function inEnvironment(
  { launcher, words, folder }: Caller,
  commands: string[],
  name: string,
  options: string,
): Script[] {
  const runner = posix.basename(words[0] ?? '');
  const place = `~/tools/${quoted(posix.join('envs', folder))}`;
  const flags = `${options} ${place}`;
  const own = /^(?:uv|poetry|pdm)/.test(launcher) ? undefined : registries.pypi(runner);
  const install = own ? `${own.install} && ${own.bin}${runner} ${flags}` : `${launcher}${runner} ${flags}`;
  const wrap = (command: string): string =>
    /^(?:(?:make|(?:ba)?sh|git|npm|npx) |\S*\/)/.test(command) ? command : `${place}/${quoted(name)}/bin/${command}`;
  return commands.map((text) =>
    firstFit(kinds, text.replace(launchers, '')) === 'test' ? { text, folder } : { text, folder, install, wrap },
  );
}

function tomlIn(text: string): Table {
  try {
    return parse(bounded(text));
  } catch {
    throw new Unreadable();
  }
}

/** The sections of tox.ini, in the shape that tox's TOML has. */
function iniIn(text: string): Table {
  const env: Table = {};
  const found: Table = { env };
  for (const section of bounded(text)
    .replace(/\\\n\s*/g, ' ')
    .split(/^(?=\[)/m)) {
    const value = (key: string): string[] | undefined =>
      new RegExp(String.raw`^${key} *=(.*(?:\n(?:[ \t].*)?)*)`, 'm')
        .exec(section)?.[1]
        ?.split('\n')
        .map((line) => line.trim())
        .filter((line) => /^[^#;]/.test(line));
    const [, head, names] = /^\[(tox|testenv)(?::(.*))?\]/.exec(section) ?? [];
    if (head === 'tox') found.env_list = value('env_?list')?.flatMap((line) => line.split(/,\s*(?![^{]*\})/));
    else if (names)
      for (const name of names.replace(/[{}]/g, '').split(',')) env[name] = { commands: value('commands') };
    else if (head) found.env_run_base = { commands: value('commands') };
  }
  return found;
}

export async function tox(caller: Caller): Promise<Called> {
  const read = (name: string): Promise<string> => caller.files.read(posix.join(caller.folder, name));
  const ini = await read('tox.ini');
  const config = ini
    ? iniIn(ini)
    : { ...table(at(tomlIn(await read('pyproject.toml')), 'tool', 'tox')), ...tomlIn(await read('tox.toml')) };
  if (caller.words.includes('--notest')) return { name: 'install', scripts: [] };
  // A name that CI computes is mostly that of a Python.
  const words = wordsOf(caller.words.join(' ').replace(/\$\([^)]*\)|\$\{?\w+\}?/g, 'py'));
  const asked = [...valuesOf(words, /^-e(?:=|$)/), ...(caller.env.TOXENV?.split(',') ?? [])];
  const names = asked.length > 0 ? asked : ['py', ...texts(config.env_list).filter((name) => at(config, 'env', name))];
  const word = (item: unknown): string[] =>
    typeof item === 'string' ? [item.includes('{') ? item : quoted(item)] : texts(at(item, 'default')).map(quoted);
  const scripts = names.flatMap((name) => {
    const given = at(config, 'env', name, 'commands') ?? at(config, 'env_run_base', 'commands');
    const lines = (Array.isArray(given) ? given : []).flatMap((command) => {
      const line = ini ? String(command) : list(command).flatMap(word).join(' ');
      // A line may be for some environments only.
      const [, factors, rest = line] = /^([\w!,{}.-]+): +(.*)/.exec(line) ?? [];
      const fits = (factor: string): boolean =>
        name.split('-').includes(factor.replace('!', '')) !== (factor[0] === '!');
      return !factors || factors.split(',').some((all) => all.split('-').every(fits)) ? rest : [];
    });
    const commands = lines.map((line) =>
      line
        .replace(/\{(?:tox_?root|toxinidir)\}/g, '.')
        .replace(/\{env_?python\}/g, 'python')
        .replace(/ --basetemp[= ]\S+|\{env_?bin_?dir\}\/|\{tty:[^{}]*\}/g, '')
        .replace(/\{(?:posargs|env:\w+)(?::([^{}]*))?\}|\[\]/g, '$1')
        .replace(/\{[^{}]*\}/g, unknownValue)
        .replace(/^- *(.*)/, '$1 || true'),
    );
    return inEnvironment(caller, commands, name, `-e ${quoted(name)} --notest --workdir`);
  });
  return { scripts, apart: true };
}

export async function nox(caller: Caller): Promise<Called> {
  const source = bounded(await caller.files.read(posix.join(caller.folder, 'noxfile.py')));
  const asked = valuesOf(caller.words, /^(?:-[se]|--sessions?)(?:=|$)/).map((name) =>
    name.replace(/-[\d.]+$|\(.*/, ''),
  );
  const defaults = /options\.sessions *=([^\])]*)/.exec(source)?.[1];
  const sessions = source.split(/^@(?:nox\.)?session/m).slice(1);
  const scripts = sessions.flatMap((session) => {
    const name = /\bname=["']([\w-]+)|^def (\w+)/m.exec(session)?.slice(1).join('') ?? '';
    if (asked.length > 0 ? !asked.includes(name) : defaults && !defaults.includes(name)) return [];
    const commands = [...session.matchAll(/\bsession\.run\(((?:"[^"]*"|'[^']*'|[^"')]){0,500})\)/g)].map(
      ([, given = '']) =>
        (given.replace(/,\s*\w+=.*/s, '').match(/(?:"[^"]*"|'[^']*'|[^,\s])+/g) ?? [])
          .filter((word) => !word.includes('posargs'))
          .map((word) => (/^["']/.test(word) ? quoted(unquoted(word)) : unknownValue))
          .join(' '),
    );
    return inEnvironment(caller, commands, name, `-s ${quoted(name)} --install-only --envdir`);
  });
  return { scripts, apart: true };
}
