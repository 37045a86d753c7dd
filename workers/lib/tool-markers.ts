// Comments that keep a project's formatters and linters away from the files that nightjar writes into its checkout.
// Most such tools read no .gitignore but the one at the top, which is the user's. JSON has no comments, and so gets another extension.
import { fenced } from './markdown.ts';

const biome = "biome-ignore-all format lint: nightjar's file";

export function markedMarkdown(text: string): string {
  return `<!-- markdownlint-disable -->\n<!-- ${biome} -->\n\n<!-- prettier-ignore -->\n${fenced(text)}\n`;
}

export function markedHtml(page: string): string {
  return `<!-- ${biome} -->\n${page.replace('<html', '<!-- prettier-ignore -->\n<html')}`;
}

/**
 * For the top of a file that people edit, so there are few. It is written in Prettier's and Biome's default style, and
 * needs their markers only where `configured` names them.
 */
export function yamlMarkers(configured: string): string[] {
  return [
    '# yamllint disable',
    ...(configured.includes('biome') ? [`# ${biome}`] : []),
    ...(configured.includes('prettier') ? ['# prettier-ignore', '---'] : []),
  ];
}
