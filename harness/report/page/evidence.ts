import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { clip } from '../../../workers/lib/text.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { Logs } from '../../log/logs.ts';
import { bareDiffLines } from '../diff-lines.ts';
import { evidenceFiles } from '../evidence-files.ts';
import { html, type Markup } from '../html.ts';

/** In bytes. What comes first on the page is served first, and the whole stays quick to open on a phone. */
const limits = { page: 2_000_000, diff: 24_000, failure: 6000, output: 2000 };

/** Puts the files of attempts on one page, each cut to size, until the page is full. */
export class Evidence {
  readonly #logs: Logs;
  #room = limits.page;

  constructor(logs: Logs) {
    this.#logs = logs;
  }

  diff(line: AttemptLine): Markup | undefined {
    return this.#fold(line, 'change.diff', 'Diff', { head: limits.diff }, coloured);
  }

  /** A diff that git has just made. */
  freshDiff(title: string, diff: string | undefined): Markup | undefined {
    if (!diff) return undefined;
    const rest = html`<code>nightjar review</code>`;
    return this.#fit(title, rest, 'start', coloured, () => ({
      text: clip(diff, limits.diff),
      isCut: diff.length > limits.diff,
    }));
  }

  /** The failing lines, and the end of each check's output. The other files are only named. */
  output(line: AttemptLine): Markup {
    const folder = this.#logs.path('attempts', line.id);
    if (!existsSync(folder)) return html`<p class="quiet">The files of this attempt were not kept.</p>`;
    const names = evidenceFiles(folder);
    const outputs = this.#room > 0 ? names.filter((name) => name.endsWith('.log')) : [];
    return html`${this.#fold(line, 'failure.txt', 'Failing lines', { head: limits.failure }, verbatim)}${outputs.map(
      (name) => this.#fold(line, name, name, { tail: limits.output }, verbatim),
    )}<p class="quiet">In the logs folder, <code>attempts/${line.id}/</code> has ${names.join(', ')}.</p>`;
  }

  #fold(
    line: AttemptLine,
    name: string,
    title: string,
    part: Part,
    render: (text: string) => Markup,
  ): Markup | undefined {
    const path = this.#logs.path('attempts', line.id, name);
    if (!existsSync(path)) return undefined;
    const where = html`<code>attempts/${line.id}/${name}</code> in the logs folder`;
    return this.#fit(title, where, 'head' in part ? 'start' : 'end', render, () => readPart(path, part));
  }

  #fit(
    title: string,
    where: Markup,
    end: 'start' | 'end',
    render: (text: string) => Markup,
    read: () => { text: string; isCut: boolean },
  ): Markup | undefined {
    if (this.#room <= 0) return html`<p class="quiet">${title}: left out to keep this page small. See ${where}.</p>`;
    const { text, isCut } = read();
    if (!text.trim()) return undefined;
    const cut = html`<p class="quiet">This is only the ${end}. See ${where}.</p>`;
    const folded = html`<details class="fold"><summary>${title}</summary>${render(text)}${isCut ? cut : ''}</details>`;
    this.#room -= Buffer.byteLength(folded.toString());
    return folded;
  }
}

type Part = { head: number } | { tail: number };

function readPart(path: string, part: Part): { text: string; isCut: boolean } {
  const fd = openSync(path, 'r');
  try {
    const { size } = fstatSync(fd);
    const buffer = Buffer.alloc(Math.min(size, 'head' in part ? part.head : part.tail));
    readSync(fd, buffer, 0, buffer.length, 'head' in part ? 0 : size - buffer.length);
    return { text: buffer.toString().trimEnd(), isCut: buffer.length < size };
  } finally {
    closeSync(fd);
  }
}

export function verbatim(text: string): Markup {
  return html`<pre>${text}</pre>`;
}

export function coloured(diff: string): Markup {
  return html`<div class="diff">${bareDiffLines(diff).map(({ kind, text }) => html`<div class="${kind}">${text}</div>`)}</div>`;
}
