/** As in "a, b and 3 more". */
export function firstFew(items: (string | number)[], most: number): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}
