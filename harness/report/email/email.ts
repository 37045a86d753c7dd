/** What a notice says, apart from how it looks. The text and the HTML are both laid out from this. */
export interface Email {
  subject: string;
  headline: string;
  opening: Block[];
  sections: Section[];
}

export interface Section {
  heading: string;
  tone: Tone;
  opening?: Block[];
  items?: Item[];
  closing?: Block[];
}

/** `act`: it waits for the reader. */
export type Tone = 'act' | 'good' | 'plain';

export interface Item {
  name: string;
  blocks: Block[];
}

export type Span = string | { code: string };

export type Block = { kind: 'prose' | 'aside'; spans: Span[] } | { kind: 'output' | 'command'; text: string };

export function code(text: string): Span {
  return { code: text };
}

export function paragraph(...spans: Span[]): Block {
  return { kind: 'prose', spans };
}

/** Small print. */
export function smallPrint(...spans: Span[]): Block {
  return { kind: 'aside', spans };
}

/** A row of small print, of those facts that are known. */
export function facts(...items: (Span | null | false)[]): Block {
  return smallPrint(...items.flatMap((item) => (item ? [' · ', item] : [])).slice(1));
}

export function output(text: string | null): Block[] {
  return text ? [{ kind: 'output', text }] : [];
}

export function command(text: string): Block {
  return { kind: 'command', text };
}
