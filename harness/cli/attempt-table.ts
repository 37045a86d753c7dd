import type { AttemptLine } from '../log/attempt-line.ts';
import { attemptFacts } from '../report/attempt-facts.ts';
import { formatSeconds, formatSpend } from '../report/format.ts';
import { localMinute, printTable } from './output.ts';

export function printAttempts(attempts: readonly AttemptLine[]): void {
  printTable(
    attempts.map((line) => [
      localMinute(line.started),
      `${line.task} #${line.attempt}`,
      line.outcome,
      line.reason,
      line.agent ?? '-',
      formatSeconds(line.seconds),
      line.cost === null ? '-' : formatSpend(line),
      described(line),
    ]),
  );
}

function described(line: AttemptLine): string {
  const facts = attemptFacts(line);
  return facts.length > 0 ? `(${facts.join(', ')}) ${line.detail}` : line.detail;
}
