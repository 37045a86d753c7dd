// What a person or a model wrote, for a forge's Markdown. No forge finds a link, a mention, an image or HTML in code.
import { clip, plainText } from '../../workers/lib/text.ts';
import { inertText } from '../queue/inert-text.ts';

/**
 * A line at a time, because a phone does not wrap the lines of a fence. The text is made inert as well, since a squash
 * may make a description a commit's message. `limit` is for the result.
 */
export function quoted(text: string, limit: number): string {
  const lines: string[] = [];
  let left = limit;
  for (const line of inertText(plainText(text)).trim().split('\n')) {
    const shown = left > 0 ? clip(line.trimEnd(), left) : '…';
    lines.push(shown ? `> ${inlineCode(shown)}  ` : '>');
    if (left <= 0) break;
    left -= lines.at(-1)?.length ?? 0;
  }
  return lines.join('\n').trimEnd();
}

/** For one line. The marks are longer than any in it, so that it cannot end them. */
export function inlineCode(line: string): string {
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const mark = '`'.repeat(longest + 1);
  return longest > 0 ? `${mark} ${line} ${mark}` : mark + line + mark;
}
