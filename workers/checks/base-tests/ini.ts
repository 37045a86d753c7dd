import { isRecord } from '../../lib/json.ts';
import type { Table } from './tables.ts';

/** Python's kind of INI, where a value goes on over indented lines. Sections of keys, each with its whole text. */
export function parseIni(text: string): Table {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let open: { key: string; indent: number } | undefined;
  // pytest ends a line wherever Python's splitlines does.
  for (const line of text.split(/(?!\t)[\p{Cc}\p{Zl}\p{Zp}]/u)) {
    if (/^\s*(?:[#;]|$)/.test(line)) continue;
    const indent = line.search(/\S/);
    const name = /^\s*\[([^\]]+)\]/.exec(line)?.[1];
    if (section && open && indent > open.indent) {
      section.set(open.key, `${section.get(open.key)}\n${line.trimEnd()}`);
    } else if (name !== undefined) {
      section = sections.get(name) ?? new Map();
      sections.set(name, section);
      open = undefined;
    } else {
      const key = line.replace(/[=:].*/, '');
      open = { key: key.trim().toLowerCase(), indent };
      if (!section || section.has(open.key)) throw new SyntaxError(`${open.key} is repeated, or in no section.`);
      section.set(open.key, line.trim());
    }
  }
  return Object.fromEntries([...sections].map(([name, keys]) => [name, Object.fromEntries(keys)]));
}

export function printIni(sections: Table): string {
  return Object.entries(sections)
    .map(([name, keys]) => `${[`[${name}]`, ...(isRecord(keys) ? Object.values(keys) : [])].join('\n')}\n`)
    .join('\n');
}
