// The pieces of which the email, the page and the terminal's text are made. Each lays them out in its own way.

import { oneLine } from '../../workers/lib/text.ts';
import type { StatusReason } from '../queue/task-status.ts';
import { remedyFor } from './remedies.ts';

/** A detail is meant to be a sentence, but may quote a program. */
export const detailLimit = 500;

export type Span = string | { code: string; isLink?: true };

/** A `quote` is prose that a person or an agent wrote, with its line breaks. */
export type Block =
  | { kind: 'paragraph' | 'small' | 'note'; spans: Span[] }
  | { kind: 'quote' | 'output' | 'diff' | 'command'; text: string };

export function code(text: string): Span {
  return { code: text };
}

export function link(url: string): Span {
  return /^https?:\/\//.test(url) ? { code: url, isLink: true } : code(url);
}

export function paragraph(...spans: Span[]): Block {
  return { kind: 'paragraph', spans };
}

export function smallPrint(...spans: Span[]): Block {
  return { kind: 'small', spans };
}

/** A row of small print, of those facts that are known. */
export function facts(...items: (Span | null | undefined | false)[]): Block {
  return smallPrint(...items.flatMap((item) => (item ? [' · ', item] : [])).slice(1));
}

export function output(text: string | null): Block[] {
  return text ? [{ kind: 'output', text }] : [];
}

export function quote(text: string | null): Block[] {
  return text ? [{ kind: 'quote', text }] : [];
}

export function diff(text: string | undefined): Block[] {
  return text ? [{ kind: 'diff', text }] : [];
}

export function command(text: string): Block {
  return { kind: 'command', text };
}

export function sentence(text: string): Block {
  return paragraph(oneLine(text, detailLimit));
}

/** Something unusual, which should catch the eye. */
export function note(text: string, limit = detailLimit): Block {
  return { kind: 'note', spans: [oneLine(text, limit)] };
}

/** For nightjar's own text, in which backticks mark code. */
export function withCode(text: string): Span[] {
  return text.split('`').map((part, index) => (index % 2 === 1 ? code(part) : part));
}

export function spansAsText(spans: Span[]): string {
  return spans.map((span) => (typeof span === 'string' ? span : span.code)).join('');
}

export function whatToDo(reason: StatusReason | null): Block[] {
  const remedy = remedyFor(reason);
  return remedy ? [paragraph('What to do: ', ...withCode(remedy.todo))] : [];
}
