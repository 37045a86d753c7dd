import { posix } from 'node:path';
import { matcher } from '../../workers/checks/globs.ts';
import { excerptOf, type Outcome } from '../../workers/protocol/outcomes.ts';

/** Running the tests writes these, in a clean checkout too. */
const isToolOutput = matcher([
  '**/{node_modules,__pycache__,.venv,.pnpm-store,.*cache,coverage,.coverage,.nyc_output,target,*.log,*.pyc,*.tsbuildinfo}',
]);

/** Adds to a failed clean run the ignored files that may explain it. `ignored` is what the agent wrote. */
export function withIgnoredFiles(outcome: Outcome, ignored: string[]): Outcome {
  if (outcome.reason !== 'clean_run_failed' && outcome.reason !== 'setup_failed') return outcome;
  const output = excerptOf(outcome) ?? '';
  const own = ignored.filter((path) => !isToolOutput(path));
  const named = own.filter((path) => output.includes(posix.basename(path)));
  const likely = named.length > 0 ? named : own;
  return likely.length > 0 ? { ...outcome, ignored: likely } : outcome;
}
