import type { AttemptLine } from '../log/attempt-line.ts';
import { counted } from './format.ts';

/** What a line says of candidates, steps and score, in a few words each. */
export function attemptFacts({ attempt, candidate, steps, score }: AttemptLine): string[] {
  return [
    candidate && `candidate ${attempt - candidate.first + 1} of ${candidate.of}`,
    candidate?.lines !== undefined && counted(candidate.lines, 'changed line'),
    steps && `${steps.done} of ${counted(steps.total, 'step')}`,
    score !== undefined && `score ${score}`,
  ].filter((fact) => typeof fact === 'string');
}
