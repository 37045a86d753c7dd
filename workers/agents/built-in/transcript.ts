import { appendFile, mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Redact } from '../../lib/redact.ts';
import type { Reply } from '../../models/adapter.ts';

type TranscriptEvent =
  | { type: 'conversation'; model: string; system: string; tools: string[] }
  | { type: 'user'; text: string }
  | ({ type: 'assistant'; cost: number | null } & Reply)
  | { type: 'tool'; tool: string; arguments: string; result: string; failed: boolean }
  | { type: 'end'; round: number; kind: string };

/** Everything that was said, as JSONL on the host. Results are kept uncut. */
export class Transcript {
  readonly #file: string;
  readonly #redact: Redact;
  #said: string[] = [];

  constructor(file: string, redact: Redact) {
    this.#file = file;
    this.#redact = redact;
  }

  async record(entry: TranscriptEvent): Promise<void> {
    if (entry.type === 'conversation') this.#said = [];
    if ('text' in entry && entry.text) this.#said.push(`[${entry.type}] ${entry.text}`);
    if (entry.type === 'tool') this.#said.push(`[${entry.tool}] ${entry.arguments}\n${entry.result}`);
    // Value by value, because JSON's escapes could hide a secret from a search of the finished line.
    const line = JSON.stringify({ time: new Date(), ...entry }, (_, value: unknown) =>
      typeof value === 'string' ? this.#redact(value) : value,
    );
    await mkdir(dirname(this.#file), { recursive: true });
    await appendFile(this.#file, `${line}\n`);
  }

  /** The present conversation as plain text. */
  text(): string {
    return this.#redact(this.#said.join('\n'));
  }
}
