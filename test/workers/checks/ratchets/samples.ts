/** Ten lines, and long enough to count as a copy. */
export const slugify = `export function slugify(title, separator) {
  const words = title.normalize('NFKD').toLowerCase().split(/[^a-z0-9]+/);
  const kept = [];
  for (const word of words) {
    if (word.length === 0) continue;
    if (kept.join(separator).length + word.length > 60) break;
    kept.push(word);
  }
  return kept.join(separator);
}
`;
