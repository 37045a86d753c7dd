import { existsSync } from 'node:fs';
import { diskFloor, freeSpace } from '../../workers/jobs/disk-cap.ts';
import type { FaultOutcome } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../project/project.ts';

/** A fault, if a disk that nightjar writes to is nearly full. */
export function diskFault({ stores, logs, commonDir }: Project): FaultOutcome | undefined {
  for (const folder of [stores.dir, logs.dir, commonDir].filter((path) => existsSync(path))) {
    const free = freeSpace(folder);
    if (free >= diskFloor) continue;
    return {
      reason: 'disk',
      message: `Only ${Math.floor(free / 1e6)} MB are free for ${folder}, and nightjar wants ${diskFloor / 1e6} MB.`,
    };
  }
  return undefined;
}
