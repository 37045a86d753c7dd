// Forges, CI services and git act on some words in a commit message or a pull request. Here they are made plain text.

/** The keywords of GitHub, GitLab and Gitea, and what each of them takes for an issue after one. */
const keyword =
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)/;
const reference = /[\w./-]{0,200}[#!]\d+|https?:\/\/\S{1,300}\/\d+|[a-z]\w{0,40}-\d+|\[(?:issue|work_item):[\w./-]+\]/;
const closing = new RegExp(`(${keyword.source}[\\s:]+(?:issues?\\s+)?)(${reference.source})`, 'gi');

/** Each is read wherever it stands. */
const inline: [RegExp, string][] = [
  [/\[(skip[ _-][\w -]{1,30}|[\w -]{1,30}[ _-]skip|no[ _-]ci)\]/gi, '($1)'],
  [/\*{3,}(no_ci)\*{3,}/gi, '$1'],
  [/\b(skip-checks):/gi, '$1 ='],
];

/** Trailers, nightjar's own among them; a revert; a major release; the end of the message for git; a GitLab quick action. */
const activeLine =
  /^(?=[ \t*|]*(?:\w+-[\w-]+[ \t]*:|Nightjar-|This reverts commit|BREAKING CHANGE|---(?:\s|$)|# -+ >8|\/[a-z_]+(?:\s|$)))/gim;

/** Narrower, since a subject often begins like a trailer, with a task's id or a scope. */
const activeSubject =
  /^(?=\s*(?:Nightjar-(?:Task|Attempt|Unfinished|Step|Given):|This reverts commit|[\w-]+-by:.*<|(?:fixup|squash|amend)! ))/i;

const zeroWidthSpace = '\u200b';

/** For a subject's form too, which may end in `fix: `. */
export function inertSubject(subject: string): string {
  return withoutClosing(subject).replace(activeSubject, '> ');
}

/** For a part of a line. */
export function inertWords(text: string): string {
  return withoutMarkers(text).replace(/(?<!\w)@(?=\w)/g, `@${zeroWidthSpace}`);
}

export function inertText(text: string): string {
  return inertWords(text).replace(activeLine, '> ');
}

/** It keeps its `@`, as an unseen character would break it for whoever copies it. */
export function inertCommand(command: string): string {
  return withoutMarkers(command).replace(activeLine, '> ');
}

function withoutMarkers(text: string): string {
  return inline.reduce((rest, [pattern, plain]) => rest.replace(pattern, plain), withoutClosing(text));
}

function withoutClosing(text: string): string {
  return text.replace(closing, '$1`$2`');
}
