import { createRequire } from 'node:module';
import { dirname } from 'node:path';

/** The folder of nightjar's package.json, from the sources and from dist/ alike. */
export const packageRoot: string = dirname(createRequire(import.meta.url).resolve('nightjar/package.json'));
