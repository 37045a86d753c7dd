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

/** A slow server must not hold up a run, or the end of one. What misses the deadline goes later. */
export const sendDeadline = 20_000;

/** `problem` is a sentence that holds no secret. */
export type Sending =
  /** With a problem, it reached only some of its recipients. */
  | { result: 'sent'; problem?: string }
  /** `refused`: this notice was, and the next may pass. `down`: none would pass just now. */
  | { result: 'refused' | 'down'; problem: string };
