import { findRepository } from '../project/repository.ts';
import { describeReach, trustSettings } from '../project/trust.ts';
import type { Options } from './options.ts';
import { print } from './output.ts';

export async function main(_args: string[], options: Options): Promise<number> {
  const reach = trustSettings(await findRepository(options.C));
  if (reach.length === 0) print('nightjar.yaml reaches nothing outside the sandbox, so there is nothing to accept.');
  else {
    print(`nightjar.yaml reaches outside the sandbox:\n\n${describeReach(reach)}\n`);
    print('These settings are now trusted. If one of them changes, nightjar asks again.');
  }
  return 0;
}
