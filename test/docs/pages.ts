// The manual as a renderer reads it. The tests beside this file take their cases from here, so none can be forgotten.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Token } from 'marked';

export const root = join(import.meta.dirname, '../..');

export interface Page {
  /** From the project's root. */
  path: string;
  /** All of them, however deeply nested. */
  tokens: Token[];
}

export const pages: Page[] = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
].map(readPage);

export function readPage(path: string): Page {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, path), 'utf8')), (token) => void tokens.push(token));
  return { path, tokens };
}

/** The code blocks in this language. With none, those that show output. */
export function blocks(language = '', among = pages): { page: string; text: string; first: string }[] {
  return among.flatMap(({ path, tokens }) =>
    tokens
      .filter((token) => token.type === 'code' && (token.lang ?? '').replace(/^text$/, '') === language)
      .map(({ text }) => ({ page: path, text: `${text}\n`, first: text.split('\n')[0] })),
  );
}

/** The code in running text and tables. */
export function spans(): { page: string; text: string }[] {
  return pages.flatMap(({ path, tokens }) =>
    tokens.filter(({ type }) => type === 'codespan').map(({ text }) => ({ page: path, text })),
  );
}

/** In shell text: a quoted string, a comment, or what ends a command. */
const shellPiece = /("[^"]*"|'[^']*')|(?<!\S)#.*|&&|\n/g;

/** A page's shell commands in order: one for each line, and for each part of `a && b`. */
export function commandsOf(page: Page): string[] {
  return blocks('sh', [page])
    .map(({ text }) => text.replace(/\\\n */g, '').replace(shellPiece, (_, quoted) => quoted ?? '\0'))
    .flatMap((text) => text.split('\0').map((command) => command.trim()))
    .filter(Boolean);
}
