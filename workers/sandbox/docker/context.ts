// Docker Desktop, Colima and OrbStack each name their socket in a Docker context.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { readLines } from '../../lib/files.ts';
import { parseJson } from '../../lib/json.ts';

const configSchema = z.object({ currentContext: z.string() });
const contextSchema = z.object({ Endpoints: z.object({ docker: z.object({ Host: z.string() }) }) });

/**
 * The socket of the current context. Undefined if DOCKER_HOST overrules it, if there is none, or if its engine is on
 * another machine, where it could not mount our folders.
 */
export function socketOfContext(env: NodeJS.ProcessEnv = process.env): string | undefined {
  if (env.DOCKER_HOST) return undefined;
  const folder = env.DOCKER_CONFIG || join(homedir(), '.docker');
  const read = (path: string): unknown => parseJson(readLines(join(folder, path)).join('\n'));
  const name = env.DOCKER_CONTEXT || configSchema.safeParse(read('config.json')).data?.currentContext;
  if (!name) return undefined;
  const context = read(`contexts/meta/${createHash('sha256').update(name).digest('hex')}/meta.json`);
  return /^unix:\/\/(.+)/.exec(contextSchema.safeParse(context).data?.Endpoints.docker.Host ?? '')?.[1];
}
