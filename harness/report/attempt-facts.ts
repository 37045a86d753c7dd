import { type AttemptLine, succeeded } from '../log/attempt-line.ts';
import { counted } from './format.ts';

/** What a line says of candidates, steps and score, in a few words each. */
export function attemptFacts(line: AttemptLine): string[] {
  const { attempt, candidate, steps, score, rounds } = line;
  return [
    succeeded(line) && rounds === 0 && 'earlier work, checked again',
    candidate && `candidate ${attempt - candidate.first + 1} of ${candidate.of}`,
    candidate?.lines !== undefined && counted(candidate.lines, 'changed line'),
    steps && `${steps.done} of ${counted(steps.total, 'step')}`,
    score !== undefined && `score ${score}`,
  ].filter((fact) => typeof fact === 'string');
}
