// A program has no tool of ours, so it gives up in its closing message.

export const howToGiveUp = `
# Giving up

If the task cannot be done honestly as written, end your last message with one line in this form, and a person will read it:

GIVE UP: the reason
`;

/** Only the last line counts, so that a message may quote the form. */
export function reasonToGiveUp(words: string): string | undefined {
  const last = words.trimEnd().split('\n').at(-1) ?? '';
  return /^[*_`\s]*GIVE UP:[*_\s]*(.+?)[*\s]*$/.exec(last)?.[1];
}
