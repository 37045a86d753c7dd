// Trees in real stores, written straight from tables of files.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { Stores } from '../../workers/git/stores.ts';
import { modes } from '../../workers/git/trees.ts';

/** `null` deletes the path. */
export type Files = Record<string, string | { link: string } | null>;

/** Call it at the top of a test file. */
export function scratchStores(): Stores {
  const dir = mkdtempSync(join(tmpdir(), 'nightjar-trees-'));
  const stores = new Stores(dir);
  stores.create('0'.repeat(40));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));
  return stores;
}

let made = 0;

/** A commit with `base`, and its child with `change` on top. */
export async function twoCommits(stores: Stores, base: Files, change: Files): Promise<{ from: string; to: string }> {
  made += 1;
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (files: Files, mark: number): string => {
    const edits = Object.entries(files).map(([name, content]) => {
      const path = JSON.stringify(name);
      if (content === null) return `D ${path}\n`;
      const [mode, text] = typeof content === 'string' ? [modes.program, content] : [modes.link, content.link];
      return `M ${mode} inline ${path}\n${data(text)}`;
    });
    return `commit refs/rig/${made}\nmark :${mark}\ncommitter t <t@localhost> 0 +0000\n${data('')}${edits.join('')}\n`;
  };
  const input = `${commit(base, 1)}${commit(change, 2)}get-mark :1\nget-mark :2\n`;
  const [from = '', to = ''] = (await stores.private.text(['fast-import', '--quiet'], { input })).split('\n');
  return { from, to };
}
