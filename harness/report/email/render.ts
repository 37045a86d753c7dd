import { z } from 'zod';
import { plainText } from '../../../workers/lib/text.ts';
import { type Block, type Span, spansAsText } from '../blocks.ts';
import { bareDiffLines, type DiffLine } from '../diff-lines.ts';
import { html, type Markup } from '../html.ts';
import type { Email, Item, Section, Tone } from './email.ts';

export const renderedEmailSchema = z.object({ subject: z.string(), text: z.string(), html: z.string() });
export type RenderedEmail = z.infer<typeof renderedEmailSchema>;

export function renderEmail(email: Email): RenderedEmail {
  return { subject: email.subject, text: emailText(email), html: emailHtml(email) };
}

// Styles are inline because many mail readers drop a style sheet; the one below only adds dark mode.
// Fills and rules are translucent, so they suit a reader that darkens the page by itself.
const mono = 'ui-monospace,Menlo,Consolas,monospace';
const rule = '1px solid rgba(128,128,128,.25)';
const colors: Record<Tone, string> = { act: '#a8480b', good: '#22703f', plain: '#61666e' };

const diffStyles: Partial<Record<DiffLine['kind'], string>> = {
  file: 'font-weight:600',
  hunk: 'opacity:.6',
  plus: 'background:rgba(46,160,67,.2)',
  minus: 'background:rgba(248,81,73,.2)',
};

function emailHtml(email: Email): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${email.subject}</title>
<style>
@media (prefers-color-scheme: dark) {
  body { background: #16181c !important; color: #e4e5e7 !important }
  .act { color: #f2ad6b !important }
  .good { color: #7fcf9b !important }
  .plain { color: #a0a5ae !important }
}
</style>
</head>
<body style="margin:0;background:#fff;color:#1f2226">
<div style="max-width:640px;margin:0 auto;padding:28px 18px 40px;font:15px/1.5 -apple-system,Segoe UI,Roboto,Helvetica,Arial,sans-serif;overflow-wrap:anywhere;word-break:break-word">
<h1 style="margin:0 0 10px;font-size:23px;line-height:1.25">${email.headline}</h1>
${email.opening.map(block)}${email.sections.map(section)}</div>
</body>
</html>
`.toString();
}

function section({ heading, tone, opening = [], items = [], closing = [] }: Section): Markup {
  return html`<h2 class="${tone}" style="margin:34px 0 8px;font-size:13px;letter-spacing:.06em;text-transform:uppercase;color:${colors[tone]}">${heading}</h2>
${opening.map(block)}${items.map(itemHtml)}${closing.length > 0 ? row(closing.map(block)) : ''}`;
}

function itemHtml({ name, blocks }: Item): Markup {
  return row([html`<h3 style="margin:0;font-size:16px">${name}</h3>`, ...blocks.map(block)]);
}

function row(content: Markup[]): Markup {
  return html`<div style="margin-top:12px;padding-top:12px;border-top:${rule}">${content}</div>\n`;
}

function block(item: Block): Markup {
  switch (item.kind) {
    case 'paragraph':
      return html`<p style="margin:3px 0">${item.spans.map(span)}</p>\n`;
    case 'small':
      return html`<p class="plain" style="margin:3px 0;font-size:13px;color:${colors.plain}">${item.spans.map(span)}</p>\n`;
    case 'note':
      return html`<p class="act" style="margin:3px 0;font-size:13px;color:${colors.act}">${item.spans.map(span)}</p>\n`;
    case 'quote':
      return html`<p style="margin:8px 0;padding-left:10px;border-left:3px solid rgba(128,128,128,.35);white-space:pre-wrap">${item.text}</p>\n`;
    case 'diff':
      return html`<div style="margin:8px 0;padding:6px 8px;border-radius:6px;border:${rule};font:12px/1.5 ${mono};white-space:pre-wrap;tab-size:2">${bareDiffLines(item.text).map(diffLine)}</div>\n`;
    case 'output':
      return html`<pre style="margin:8px 0;padding:10px 12px;border-radius:6px;background:rgba(128,128,128,.11);font:12px/1.5 ${mono};white-space:pre-wrap">${item.text}</pre>\n`;
    case 'command':
      return html`<pre style="margin:8px 0;padding:8px 12px;border-radius:6px;border:${rule};font:600 13px/1.5 ${mono};white-space:pre-wrap;user-select:all">${item.text}</pre>\n`;
  }
}

function diffLine({ kind, text }: DiffLine): Markup {
  const style = diffStyles[kind];
  return style ? html`<div style="${style}">${text}</div>` : html`<div>${text}</div>`;
}

function span(item: Span): Markup | string {
  if (typeof item === 'string') return item;
  return item.isLink
    ? html`<a href="${item.code}" style="color:inherit">${item.code}</a>`
    : html`<code style="font:.92em ${mono}">${item.code}</code>`;
}

/** Lines are not wrapped: mail readers and terminals know their own width, and commands must paste whole. */
function emailText(email: Email): string {
  const paragraphs = [[email.headline], email.opening.flatMap(lines), ...email.sections.flatMap(textSection)];
  const text = paragraphs.filter((paragraph) => paragraph.length > 0).map((paragraph) => paragraph.join('\n'));
  return plainText(`${text.join('\n\n')}\n`);
}

function textSection({ heading, opening = [], items = [], closing = [] }: Section): string[][] {
  return [
    [heading, '-'.repeat(heading.length), ...opening.flatMap(lines)],
    ...items.map(({ name, blocks }) => [name, ...blocks.flatMap(lines).map((line) => `  ${line}`)]),
    closing.flatMap(lines),
  ];
}

function lines(block: Block): string[] {
  switch (block.kind) {
    case 'paragraph':
    case 'small':
    case 'note':
      return [spansAsText(block.spans)];
    case 'quote':
      return plainText(block.text)
        .split('\n')
        .map((line) => `> ${line}`.trimEnd());
    case 'diff':
      return bareDiffLines(block.text).map(({ text }) => `| ${text}`.trimEnd());
    case 'output':
      return block.text.split('\n').map((line) => `| ${line}`);
    case 'command':
      return [`    ${block.text}`];
  }
}
