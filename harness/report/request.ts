import { sendDeadline } from './sending.ts';

/**
 * The status of an HTTP request, or why there was none. These URLs are secrets, and both error messages and
 * response bodies quote them, so neither is passed on.
 */
export async function request(url: string, init: RequestInit = {}): Promise<{ status: number } | { failure: string }> {
  const signal = AbortSignal.timeout(sendDeadline);
  try {
    const response = await fetch(url, { ...init, signal });
    await response.body?.cancel();
    return { status: response.status };
  } catch (error) {
    if (signal.aborted) return { failure: 'did not answer in time' };
    const cause = error instanceof Error ? error.cause : undefined;
    const code = typeof cause === 'object' && cause && 'code' in cause ? cause.code : 'check its URL';
    return { failure: `could not be reached (${code})` };
  }
}
