import { awakeTimer } from '../lib/clock.ts';
import type { Line } from './wire.ts';

export class Stalled extends Error {}

/** Runs one request, and ends it with `Stalled` once no byte has come for `idleTime`. */
export async function overLine<T>(idleTime: number, signal: AbortSignal, use: (line: Line) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const cut = new AbortController();
  const stall = awakeTimer(idleTime, () => cut.abort(new Stalled()));
  const forward = (): void => cut.abort(signal.reason);
  signal.addEventListener('abort', forward);

  const watched: typeof fetch = async (url, init) => {
    const response = await fetch(url, init);
    stall.restart();
    const pulse = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream): void {
        stall.restart();
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(pulse), response);
  };

  try {
    return await use({ fetch: watched, signal: cut.signal });
  } catch (error) {
    // Each SDK reports an abort in its own words, or as a stream that merely ended.
    throw cut.signal.aborted ? cut.signal.reason : error;
  } finally {
    stall.cancel();
    signal.removeEventListener('abort', forward);
  }
}
