/** Whoever reads a diff must see the characters that hide or reorder code, so they are spelled out, not dropped. */
export function revealed(diff: string): string {
  return diff.replace(
    /(?![\t\n]|\r\n|\r$)[\p{Cc}\u200b\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}
