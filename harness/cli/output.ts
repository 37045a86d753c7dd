import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { oneLine, plainText } from '../../workers/lib/text.ts';

/** Whatever an agent or a test wrote, it cannot steer the terminal. */
export function print(text = ''): void {
  process.stdout.write(`${plainText(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify({ v: 1, ...value })}\n`);
}

/** The last column is a sentence. On a terminal it is cut to fit the line. */
export function printTable(rows: string[][]): void {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const lines = rows.map((row) => {
    const start = row
      .slice(0, -1)
      .map((cell, column) => `${cell.padEnd(widths[column] ?? 0)}  `)
      .join('');
    const room = process.stdout.isTTY ? Math.max(process.stdout.columns - start.length, 30) : Number.POSITIVE_INFINITY;
    return `${start}${oneLine(row.at(-1) ?? '', room)}`.trimEnd();
  });
  print(lines.join('\n'));
}

export function indented(text: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, '    ');
}

/** Local time, as in `2026-12-25 03:15:02`. */
export function localTime(time: string | number): string {
  return new Date(time).toLocaleString('sv-SE');
}

/** As in `2026-12-25 03:15`. */
export function localMinute(time: string | number): string {
  return new Date(time).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
}

/** Prints an error as a sentence, and returns the exit code for it. */
export function printError(error: unknown): number {
  warn(error instanceof Refusal ? error.message : `nightjar stopped on an unexpected error: ${messageOf(error)}`);
  return error instanceof Refusal ? 2 : 1;
}
