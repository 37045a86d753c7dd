import { stripVTControlCharacters } from 'node:util';

/** Text that cannot steer a terminal or reorder a page: no escape sequences, and no controls but tab and newline. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r+\n?/g, '\n')
    .replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** At most `limit` characters, ending in an ellipsis where some were cut. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function oneLine(text: string, limit: number): string {
  return clip(plainText(text).replace(/\s+/g, ' ').trim(), limit);
}

/** About a phone's screen. A runner names the first failure near the top and gives its verdict at the end. */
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
