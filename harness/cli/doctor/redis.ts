import { counted } from '../../report/format.ts';
import { type Diagnosis, ok, problem } from './diagnosis.ts';

export async function tryRedis(url: string): Promise<Diagnosis> {
  const { pingRedis } = await import('../../../workers/redis/presence.ts');
  const ping = await pingRedis(url);
  if ('problem' in ping) return problem(ping.problem);
  if (ping.workers.length === 0)
    return problem('Redis answers, but no worker is there. Start one with `nightjar worker`.');
  return ok(`Redis answers, and has ${counted(ping.workers.length, 'worker')}.`);
}
