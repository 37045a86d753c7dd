export function paragraphs(...parts: (string | false | undefined)[]): string {
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** The fence is longer than any in the text, so that output cannot end it. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function withExcerpt(sentence: string, excerpt: string | undefined): string {
  return excerpt ? `${sentence}\n\n${fenced(excerpt)}` : sentence;
}

/** False if there are no items. Indented, an item's further lines cannot pass for a part of the document. */
export function listSection(title: string, lead: string, items: string[]): string | false {
  return items.length > 0 && `# ${title}\n\n${lead}\n\n${list(items.map((item) => item.replaceAll('\n', '\n  ')))}`;
}
