import { plainText } from '../../../workers/lib/text.ts';

/** One entry of a backlog, in any format. Its text is only ever a spec. */
export interface BacklogItem {
  /** What other items of the same backlog call it. */
  key: string;
  /** The task's id, where the source has one that is never used again. Otherwise it is made from the title. */
  id?: string;
  title: string;
  /** Paragraphs of the spec, after the title. */
  text: (string | undefined | false)[];
  needs: string[];
  isDone: boolean;
  /** Lower goes first. Among equals, the source's order holds. */
  rank?: number;
  closes?: number;
}

export function criteria(items: string[] = []): string | false {
  return items.length > 0 && `It is done when:\n${items.map((item) => `- ${item}`).join('\n')}`;
}

/** Drops what a reader of the rendered text does not see, since it could instruct an agent unseen. */
export function visibleText(text: string): string {
  const withoutInvisible = plainText(text.replace(/\r\n?/g, '\n')).replace(/(?![\u200c\u200d])\p{Cf}/gu, '');
  // A comment inside code is shown.
  return withoutInvisible
    .replace(
      /^ {0,3}(```|~~~)[^`\n]*\n[\s\S]*?^ {0,3}\1|`[^`\n]+`|(<!--[\s\S]*?(?:-->|(?![\s\S]))|^ {0,3}\[[^\]\n]+\]: *(?:#|<>).*)/gm,
      (whole, _fence, hidden) => (hidden ? '' : whole),
    )
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

export function rankOf(priority: string | undefined): number {
  return { critical: 0, high: 1, low: 3 }[priority?.toLowerCase() ?? ''] ?? 2;
}
