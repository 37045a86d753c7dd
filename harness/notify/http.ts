import { lookup } from 'node:dns/promises';
import { isPrivate } from '../../workers/gateway/allow-list.ts';
import { BadProxy, proxiedFetch, proxyFor } from '../../workers/lib/http.ts';

/**
 * The status of an HTTP request, or why there was none. These URLs are secrets, and both error messages and
 * response bodies quote them, so neither is passed on.
 */
export async function request(url: string, init: RequestInit = {}): Promise<{ status: number } | { failure: string }> {
  const signal = AbortSignal.timeout(sendDeadline);
  try {
    if (await isInClear(new URL(url)))
      return { failure: 'was not called (its URL is a secret, so write it with https://)' };
    const response = await proxiedFetch(url, { ...init, signal });
    await response.body?.cancel();
    return { status: response.status };
  } catch (error) {
    if (signal.aborted) return { failure: 'did not answer in time' };
    if (error instanceof BadProxy) return { failure: `could not be reached (${error.message})` };
    const cause = error instanceof Error ? error.cause : undefined;
    const code = typeof cause === 'object' && cause && 'code' in cause ? cause.code : 'check its URL';
    return { failure: `could not be reached (${code})` };
  }
}

/** Whether the request would leave this machine and its private network without TLS. */
async function isInClear({ protocol, hostname }: URL): Promise<boolean> {
  if (protocol !== 'http:') return false;
  const found = await lookup(hostname.replace(/^\[|\]$/g, ''), { all: true }).catch((error: unknown) => {
    if (!proxyFor(hostname, 80, false)) throw new Error('It has no address.', { cause: error });
  });
  // Only the proxy knows this name. One without a dot is the network's own.
  return found ? !found.every(({ address }) => isPrivate(address)) : hostname.includes('.');
}

/** A slow server must not hold up a run, or the end of one. What misses the deadline goes later. */
export const sendDeadline = 20_000;

/** `problem` is a sentence that holds no secret. */
export type SendResult =
  /** With a problem, it reached only some of its recipients. */
  | { result: 'sent'; problem?: string }
  /** `refused`: this notice was, and the next may pass. `down`: none would pass just now. */
  | { result: 'refused' | 'down'; problem: string };

/**
 * Pings the monitor; returns a sentence if that went wrong. Only `done` touches the bare URL, so a monitor that
 * knows no other hears nothing of a night that failed or never ended, and raises its alarm.
 */
export async function pingHeartbeat(url: string, signal: 'start' | 'done' | 'fail'): Promise<string | undefined> {
  const answer = await request(signal === 'done' ? url : url.replace(/\/*(?=[?#]|$)/, `/${signal}`));
  if ('failure' in answer) return `The heartbeat monitor ${answer.failure}.`;
  const unknownSignal = signal !== 'done' && [400, 404, 405].includes(answer.status);
  return answer.status < 300 || unknownSignal
    ? undefined
    : `The heartbeat monitor answered with HTTP ${answer.status}.`;
}
