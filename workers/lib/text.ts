/** As in "a, b and 3 more". */
export function firstFew(items: (string | number)[], most: number): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

const units = [
  { mark: 'd', size: 86_400_000 },
  { mark: 'h', size: 3_600_000 },
  { mark: 'm', size: 60_000 },
  { mark: 's', size: 1000 },
];

/** A span of milliseconds in its two largest units, as in `6h 5m`. */
export function formatDuration(milliseconds: number): string {
  const [large, small] = units.filter(({ size }) => milliseconds >= size);
  if (!large) return `${Math.round(milliseconds)}ms`;
  const whole = `${Math.floor(milliseconds / large.size)}${large.mark}`;
  const rest = small && Math.floor((milliseconds % large.size) / small.size);
  return rest ? `${whole} ${rest}${small.mark}` : whole;
}
