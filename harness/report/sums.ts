export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Rounded, so that 0.1 and 0.2 make 0.3 in the JSON. */
export function tidy(value: number, decimals = 9): number {
  return Number(value.toFixed(decimals));
}
