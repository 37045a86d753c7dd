// What a server's count of the prompt's tokens shows, from one request of a conversation to the next.
import type { Tokens } from '../protocol/spend.ts';

export function promptTokens({ input, cache_read, cache_write }: Tokens): number {
  return input + cache_read + cache_write;
}

/** Each request repeats the conversation so far. A server that reports no cached tokens counts all of it as new. */
export class ResentTokens {
  #previous = 0;

  /** Call it once for each reply, in order. */
  countIn(tokens: Tokens): number {
    const [previous, size] = [this.#previous, promptTokens(tokens)];
    this.#previous = size;
    return tokens.cache_read === 0 && size > previous ? previous : 0;
  }
}

/** No server's window is smaller, so lower counts say nothing about one. */
const smallestWindow = 2000;
/** A count may fall this far short of the words sent before the prompt is taken to be cut. */
const tolerance = 0.8;

/**
 * Ollama drops what does not fit in its window, and answers as if nothing had happened. Only its count shows that:
 * a word takes at least one token. Reasoning is left out, since servers may rightly drop it.
 */
export class TruncationDetector {
  /** The least that the conversation so far can take, in tokens. */
  least = 0;
  /** The most that the server has counted. Its window is at least this large. */
  largest = 0;

  add(...texts: (string | undefined)[]): void {
    for (const text of texts) this.least += text?.match(/[\p{L}\p{N}]{1,12}/gu)?.length ?? 0;
  }

  /** `counted` is for a prompt that held all that has been added. */
  isTruncated(counted: number): boolean {
    // The first prompt holds no reasoning, so its count is exact for all that follow.
    if (this.largest === 0) this.least = Math.max(this.least, counted);
    this.largest = Math.max(this.largest, counted);
    // A cut prompt still fills much of the window. A far lower count is a server that leaves out what it had cached.
    return counted > this.largest / 2 && this.largest >= smallestWindow && counted < this.least * tolerance;
  }
}
