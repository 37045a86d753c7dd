const units = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

/** A span of milliseconds in its two largest units, as in `6h 5m`. */
export function formatDuration(milliseconds: number): string {
  const index = units.findIndex(([, size]) => milliseconds >= size);
  const [large, small] = index < 0 ? [] : units.slice(index);
  if (!large) return `${Math.round(milliseconds)}ms`;
  const rest = small && Math.floor((milliseconds % large[1]) / small[1]);
  return `${Math.floor(milliseconds / large[1])}${large[0]}${rest ? ` ${rest}${small[0]}` : ''}`;
}
