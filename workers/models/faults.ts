// Troubles that read the same whether nightjar met them itself or an agent program reported them.
import { Fault } from '../protocol/outcomes.ts';

/** Enough for a provider's sentence, and not for a proxy's error page. */
const longestQuote = 300;

/** A provider's words on one short line. Redact them first, or the cut could leave half a key. */
export function shortened(words: string): string {
  return words.replace(/\s+/g, ' ').slice(0, longestQuote);
}

/** The same, to stand inside a sentence of ours. */
export function inBrackets(words: string): string {
  return `(${shortened(words).replace(/\.$/, '')})`;
}

export function noCredit(agent: string, words: string): Fault {
  return new Fault(
    'auth',
    `The account of agent ${agent} has no credit left, or has reached its spend cap ${inBrackets(words)}.`,
  );
}

export function keyRefused(agent: string, words: string, remedy: string): Fault {
  return new Fault('auth', `The provider refused agent ${agent} ${inBrackets(words)}: ${remedy}.`);
}

export function unavailable(agent: string, words: string, retryAt?: number): Fault {
  return new Fault('provider', `The provider of agent ${agent} is unavailable ${inBrackets(words)}.`, { retryAt });
}
