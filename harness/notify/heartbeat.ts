import { request } from './delivery.ts';

/**
 * Pings the monitor; returns a sentence if that went wrong. Only `done` touches the bare URL, so a monitor that
 * knows no other hears nothing of a night that failed or never ended, and raises its alarm.
 */
export async function beat(url: string, signal: 'start' | 'done' | 'fail'): Promise<string | undefined> {
  const answer = await request(signal === 'done' ? url : url.replace(/\/*(?=[?#]|$)/, `/${signal}`));
  if ('failure' in answer) return `The heartbeat monitor ${answer.failure}.`;
  const unknownSignal = signal !== 'done' && [400, 404, 405].includes(answer.status);
  return answer.status < 300 || unknownSignal
    ? undefined
    : `The heartbeat monitor answered with HTTP ${answer.status}.`;
}
