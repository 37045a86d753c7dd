import type { Block } from '../blocks.ts';

/** What an email says, apart from how it looks. The text and the HTML are both laid out from this. */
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

/** `act`: the reader has something to do. */
export type Tone = 'act' | 'good' | 'plain';

export interface Item {
  name: string;
  blocks: Block[];
}
