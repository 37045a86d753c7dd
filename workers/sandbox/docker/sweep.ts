import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxState } from '../owner.ts';
import { Container } from './container.ts';
import { Engine } from './engine.ts';

/** The engine may still be making a container that was asked for just before the kill. */
const creationTime = 3000;
/** A record this old, with no container, will not get one. */
const staleAfter = 600_000;

/** What cannot be removed now, because the engine is down, stays on record for the next cleanup. */
export async function removeLeftoverContainers(state: SandboxState, names: string[]): Promise<void> {
  const engine = new Engine();
  await Promise.allSettled(
    names.map(async (name) => {
      const container = new Container(engine, state, name);
      const age = Math.max(Date.now() - statSync(join(state.containers, name)).mtimeMs, 0);
      let removed = await container.remove();
      if (!removed && age < creationTime) removed = await sleep(creationTime - age).then(() => container.remove());
      if (removed || age > staleAfter) container.forget();
    }),
  );
}
