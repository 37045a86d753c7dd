import { oneLine, plainText } from '../../../workers/lib/text.ts';

/** One entry of a backlog, in any format. Its text is only ever a spec. */
export interface BacklogItem {
  /** What other items of the same backlog call it. */
  key: string;
  /** The task's id, where the source has one that is never used again. Otherwise it is made from the title. */
  id?: string;
  title: string;
  /** Paragraphs of the spec, after the title. */
  text: (string | undefined | false)[];
  /** What people have added to it since. */
  comments?: string[];
  /** The headings above it. They tell it from an item of the same words elsewhere. */
  place?: string;
  /** What the backlog says of it and its neighbours together. */
  context?: string;
  /** What tells it from other items, where that is not its key and title. Ids are made from this, so it may never change. */
  identity?: string;
  needs: string[];
  /** Where the backlog is to be done in order: it follows every item of the stage before its own. */
  stage?: number;
  isDone: boolean;
  /** Why it is no task, though it is not done. */
  leftOut?: string;
  /** Lower goes first. Among equals, the source's order holds. */
  rank?: number;
  closes?: number;
}

export interface Backlog {
  items: BacklogItem[];
  /** A sentence for each thing in it that no task will hold. */
  notes: string[];
  /** Some of it could not be read, so an item that is missing may still be wanted. */
  isPartial?: boolean;
}

/** How a note calls an item. */
export function nameOf({ id, title }: Pick<BacklogItem, 'id' | 'title'>): string {
  return id ?? `"${oneLine(title, 60)}"`;
}

export function criteria(items: string[] = []): string | false {
  return items.length > 0 && `It is done when:\n${items.map((item) => `- ${item}`).join('\n')}`;
}

export function withoutInvisible(text: string): string {
  return plainText(text.replace(/\r\n?/g, '\n')).replace(/(?![\u200c\u200d])\p{Cf}/gu, '');
}

/** Drops what a reader of the rendered text does not see, since it could instruct an agent unseen. */
export function visibleText(text: string): string {
  // A comment inside code is shown, and so is one that begins in mid-line and never ends.
  return withoutInvisible(text)
    .replace(
      /^ {0,3}(```|~~~)[^`\n]*\n[\s\S]*?^ {0,3}\1|`[^`\n]+`|(<!--[\s\S]*?-->|^[ \t>*+-]*<!--[\s\S]*|^ {0,3}\[[^\]\n]+\]: *(?:#|<>).*)/gm,
      (whole, _fence, hidden) => (hidden ? '' : whole),
    )
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

export function rankOf(priority: string | undefined): number {
  return { critical: 0, high: 1, low: 3 }[priority?.toLowerCase() ?? ''] ?? 2;
}
