import { createInterface } from 'node:readline';
import { warn } from './output.ts';

/** No answer is a no. */
export async function confirm(question: string): Promise<boolean> {
  warn(`${question} [y/N]`);
  const lines = createInterface({ input: process.stdin });
  const { value: answer = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(es)?\s*$/i.test(answer);
}
