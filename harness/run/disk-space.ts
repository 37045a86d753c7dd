import { existsSync, statfsSync } from 'node:fs';
import type { FaultOutcome } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../project/project.ts';

/** Leaves room to finish what is under way, and to write the log and the summary. */
const floorMegabytes = 500;

/** A fault, if a disk that nightjar writes to is nearly full. */
export function diskFault({ stores, logs, commonDir }: Project): FaultOutcome | undefined {
  for (const folder of [stores.dir, logs.dir, commonDir].filter((path) => existsSync(path))) {
    const { bavail, bsize } = statfsSync(folder);
    const free = Math.floor((bavail * bsize) / 1e6);
    if (free >= floorMegabytes) continue;
    return {
      reason: 'disk',
      message: `Only ${free} MB are free for ${folder}, and nightjar wants ${floorMegabytes} MB.`,
    };
  }
  return undefined;
}
