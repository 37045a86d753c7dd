import { plainText } from '../../workers/lib/text.ts';

/** Only `html` can make one, so whatever else reaches a page is escaped. */
class Markup {
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  toString(): string {
    return this.#source;
  }
}

export type { Markup };

type Content = Markup | string | number | undefined | readonly Content[];

/** Values are safe between tags and inside quoted attributes; never put one in a script, a style sheet or a URL. */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part + source(values[index])).join(''));
}

function source(content: Content): string {
  if (content instanceof Markup) return content.toString();
  if (typeof content === 'object') return content.map(source).join('');
  return plainText(String(content ?? '')).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
