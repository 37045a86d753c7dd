// The text of an imported task. A comment says where it came from, and has a checksum that shows whether a person has changed it.
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { shortHash } from '../../../workers/lib/hash.ts';
import { taskText } from '../new-task.ts';

/** `item` is a hash of what tells the item from others, and `words` one of all that it says. */
export interface Origin {
  from: string;
  item: string;
  words: string;
}

const keysSchema = z.object({
  spec: z.string().trim(),
  id: z.string(),
  needs: z.array(z.string()).catch([]),
  closes: z.coerce.number().optional(),
});
export type ImportedKeys = z.infer<typeof keysSchema>;

export interface ImportedFile {
  keys?: ImportedKeys;
  /** 0.2.0 wrote none. */
  origin?: Origin;
  /** Without an origin, this only says that it has the form in which `import` writes. */
  isAsWritten: boolean;
}

const originLine = /^# Imported from (.*) \((\w+) (\w+) (\w+)\)\. .*\n/m;

export function importedText(
  modeline: string,
  { spec, id, needs, closes }: ImportedKeys,
  { from, item, words }: Origin,
): string {
  const body = taskText({ spec, id, needs: needs.length > 0 ? needs : undefined, closes });
  const sum = shortHash(modeline + body);
  return `${modeline}# Imported from ${from} (${item} ${words} ${sum}). Once you edit this file, import leaves it alone.\n${body}`;
}

export function readImported(written: string): ImportedFile {
  // git may have changed the line endings.
  const text = written.replaceAll('\r\n', '\n');
  const document = parseDocument(text, { schema: 'failsafe' });
  const keys = document.errors.length > 0 ? undefined : keysSchema.safeParse(document.toJSON()).data;
  const [line, from = '', item = '', words = '', sum] = originLine.exec(text) ?? [];
  if (line) return { keys, origin: { from, item, words }, isAsWritten: shortHash(text.replace(line, '')) === sum };
  const plain = keys && taskText({ ...keys, needs: keys.needs.length > 0 ? keys.needs : undefined });
  return { keys, isAsWritten: text.replace(/^# yaml-language-server:.*\n/, '') === plain };
}
