import { clip, plainText } from '../../workers/lib/text.ts';

/** About a phone's screen. A runner names the first failure near the top and gives its totals at the end. */
const excerptLimits = { head: 10, tail: 5, width: 160 };

export function shortExcerpt(output: string | undefined): string | null {
  const { head, tail, width } = excerptLimits;
  const lines = plainText(output ?? '')
    .split('\n')
    .map((line) => clip(line.trimEnd(), width))
    .filter(Boolean);
  const extra = lines.length - head - tail;
  if (extra > 1) lines.splice(head, extra, `… ${extra} more lines …`);
  return lines.join('\n') || null;
}

/** Whoever reads a diff must see the characters that hide or reorder code, so they are spelled out, not dropped. */
export function showHiddenCharacters(diff: string): string {
  return diff.replace(
    /(?![\t\n]|\r\n|\r$)[\p{Cc}\u200b\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}
