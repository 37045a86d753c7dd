// A probe never shows a defect by failing, since a command can fail for a thousand reasons of its own.
// It must succeed, print the wrong value that was foretold, and owe that value to the file that is blamed.

import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { Tool } from '../../agents/built-in/tools/tool.ts';
import { tool } from '../../agents/built-in/tools/tool.ts';
import { plainText } from '../../lib/text.ts';
import { Fault } from '../../protocol/faults.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import type { Probe } from './answers.ts';
import { observed } from './prompts.ts';
import type { ReviewRequest } from './request.ts';

type Trial = { reproduced: true; output: string } | { reproduced: false; why: string };

/** `log` is a file on the host for the probe's output. */
export async function reproduce(request: ReviewRequest, probe: Probe, path: string, log: string): Promise<Trial> {
  const no = (why: string): Trial => ({ reproduced: false, why });
  if (probe.expected === probe.actual) return no('the probe foretells the right value');

  const exit = await runProbe(request, probe, log);
  if (exit.status !== 0) return no(`the probe ended with ${exit.status}`);
  const values = observations(exit);
  if (values.length !== 1) return no(`the probe printed ${values.length} observations`);
  if (values[0] !== probe.actual) return no('the probe observed something else');

  // An echo, or an error of the probe's own that it caught, is the same with or without the code.
  const control = await runProbe(request, probe, log, path);
  if (typeof control.status !== 'number') return no(`the probe does not finish without ${path}`);
  if (observations(control).includes(probe.actual)) return no(`the probe observes the same without ${path}`);
  return { reproduced: true, output: exit.output };
}

/** What the probe of a defect that was reproduced earlier observes now, unless that is right or the probe no longer runs. */
export async function wrongObservation(
  request: ReviewRequest,
  probe: Probe,
  log: string,
): Promise<{ value: string; output: string } | undefined> {
  const exit = await runProbe(request, probe, log);
  const [value] = observations(exit);
  return value === undefined || value === probe.expected ? undefined : { value, output: exit.output };
}

/** Lets the reviewer see what its probe prints, before it gives it. */
export function probeTool(request: ReviewRequest, log: string): Tool {
  return tool({
    name: 'try_probe',
    description: 'Run a command as a probe is run, in a fresh copy. Each call is slow.',
    input: z.object({ command: z.string() }),
    async run(probe) {
      const { status, output } = await runProbe(request, probe, log);
      return { text: `${plainText(output).trimEnd()}\n[exit ${status}]`, failed: status !== 0 };
    },
  });
}

/** Each run has a copy of its own, so that none sees what another left behind. */
function runProbe(
  request: ReviewRequest,
  { command }: Pick<Probe, 'command'>,
  log: string,
  without?: string,
): Promise<Exit> {
  const terms = { timeLimit: request.limits.check_time, signal: request.signal, online: false, log };
  return request.atCopy({ setup: true }, async ({ sandbox }) => {
    if (without !== undefined) {
      const { status, output } = await sandbox.run({ script: 'rm -f "./$FILE"', env: { FILE: without }, ...terms });
      if (status !== 0) throw new Fault('sandbox', `The review could not remove ${without}.`, { excerpt: output });
    }
    return sandbox.run({ script: command, ...terms });
  });
}

function observations({ output }: Exit): string[] {
  return stripVTControlCharacters(output)
    .split('\n')
    .filter((line) => line.startsWith(observed))
    .map((line) => line.slice(observed.length).trim());
}
