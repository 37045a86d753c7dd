import { showHiddenCharacters } from './plain-text.ts';

export interface DiffLine {
  /** `header`: what git says of a file, and a reader has no use for. */
  kind: 'file' | 'header' | 'hunk' | 'plus' | 'minus' | 'same';
  text: string;
}

const marks: Record<string, DiffLine['kind']> = { '@': 'hunk', '+': 'plus', '-': 'minus' };

/** A diff's lines, safe to show. */
export function diffLines(diff: string): DiffLine[] {
  let inHunks = false;
  return showHiddenCharacters(diff.trimEnd())
    .split(/\r?\n/)
    .map((text) => {
      const isFile = text.startsWith('diff --git ');
      inHunks = !isFile && (inHunks || text.startsWith('@@'));
      if (inHunks) return { kind: marks[text.charAt(0)] ?? 'same', text };
      return { kind: isFile ? 'file' : /^(index|---|\+\+\+) /.test(text) ? 'header' : 'same', text };
    });
}

/** For a narrow screen: each file has only its name above it. */
export function bareDiffLines(diff: string): DiffLine[] {
  return diffLines(diff)
    .filter(({ kind }) => kind !== 'header')
    .map(({ kind, text }) => ({
      kind,
      text: kind === 'file' ? text.replace(/^diff --git a\/(.*) b\/\1$/, '$1') : text,
    }));
}
