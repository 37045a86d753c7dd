import type { Block, Letter, Section } from './letter.ts';
import { plainText } from './plain-text.ts';

/** Lines are not wrapped: mail readers and terminals know their own width, and commands must paste whole. */
export function letterText(letter: Letter): string {
  const paragraphs = [[letter.headline], letter.opening.flatMap(lines), ...letter.sections.flatMap(section)];
  const text = paragraphs.filter((paragraph) => paragraph.length > 0).map((paragraph) => paragraph.join('\n'));
  return plainText(`${text.join('\n\n')}\n`);
}

function section({ heading, opening = [], entries = [], closing = [] }: Section): string[][] {
  return [
    [heading, '-'.repeat(heading.length), ...opening.flatMap(lines)],
    ...entries.map(({ name, blocks }) => [name, ...blocks.flatMap(lines).map((line) => `  ${line}`)]),
    closing.flatMap(lines),
  ];
}

function lines(block: Block): string[] {
  switch (block.kind) {
    case 'prose':
    case 'aside':
      return [block.spans.map((span) => (typeof span === 'string' ? span : span.code)).join('')];
    case 'output':
      return block.text.split('\n').map((line) => `| ${line}`);
    case 'command':
      return [`    ${block.text}`];
  }
}
