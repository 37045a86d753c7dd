import { Tiktoken } from 'js-tiktoken/lite';
import o200k from 'js-tiktoken/ranks/o200k_base';

const tokenizer = new Tiktoken(o200k);
const counted = new Map<string, number>();

function countTokens(text: string): number {
  const count = counted.get(text) ?? tokenizer.encode(text, [], []).length;
  counted.set(text, count);
  return count;
}

export interface Bill {
  requests: number;
  /** Tokens of the system prompt and the tool schemas. */
  opening: number;
  input: number;
  cached: number;
  /** In uncached input tokens. */
  cost: number;
}

/** What a cached token costs, as a share of an uncached one. */
const cachedPrice = 0.1;

/** It says how far to cache, and is no part of the prompt. */
const withoutMarker = (key: string, value: unknown): unknown => (key === 'cache_control' ? undefined : value);

/**
 * Counts what a run of Messages or Responses requests sent, as the JSON on the wire. A request is its tools, its
 * system prompt, then each item of history. The pieces with which the request before it also began are cached.
 */
export function billOf(bodies: Record<string, unknown>[]): Bill {
  const requests = bodies.map(({ tools, system, instructions, messages, input }) =>
    [tools, system ?? instructions, ...[messages ?? input].flat()].map((piece) =>
      JSON.stringify(piece ?? '', withoutMarker),
    ),
  );
  const tokensIn = (pieces: string[]): number => pieces.reduce((sum, piece) => sum + countTokens(piece), 0);
  const shared = requests.flatMap((pieces, index) => {
    const differs = pieces.findIndex((piece, at) => piece !== requests[index - 1]?.[at]);
    return differs < 0 ? pieces : pieces.slice(0, differs);
  });
  const [input, cached] = [tokensIn(requests.flat()), tokensIn(shared)];
  const opening = tokensIn(requests[0]?.slice(0, 2) ?? []);
  return { requests: requests.length, opening, input, cached, cost: input - cached + cached * cachedPrice };
}
