// The plan of an agent that has found its task too large for one go.

import { clip } from '../../lib/text.ts';

const most = { steps: 12, length: 3000 };

/** The form that the prompt asks for. */
const heading = /^[#*_`\s]*PLAN:[*_`]*/m;
/** How an agent that has stopped leads up to a plan in its own words. */
const leadIn = /\bplan\b|\btoo (?:large|big)\b|\b(?:split|break) (?:it|this|the task|into|up)\b/i;

/** `hasStopped`: it gave up or changed nothing, so its list is not an account of what it did. */
export function planIn(words: string, hasStopped: boolean): { spec: string }[] | undefined {
  const start = heading.exec(words) ?? (hasStopped ? leadIn.exec(words) : null);
  if (!start) return undefined;
  const items = numberedItems(words.slice(start.index + start[0].length));
  if (items.length < 2) return undefined;
  const steps = [...items.slice(0, most.steps - 1), items.slice(most.steps - 1).join('\n')].filter(Boolean);
  return steps.map((spec) => ({ spec: clip(spec, most.length) }));
}

/** On lines of their own, or else within a paragraph. */
function numberedItems(text: string): string[] {
  const [onLines = [], inline = []] = ['^[ \\t]{0,2}', '(?:^|\\s)'].map((before) => {
    const items: string[] = [];
    let rest = text;
    for (let number = 1; ; number += 1) {
      const mark = new RegExp(`${before}\\**(?:Step ${number}[.:)]|\\(?${number}[.)])\\**\\s`, 'm').exec(rest);
      if (number > 1) items.push(rest.slice(0, mark?.index).trim());
      if (!mark) return items;
      rest = rest.slice(mark.index + mark[0].length);
    }
  });
  return onLines.length > 1 ? onLines : inline;
}
