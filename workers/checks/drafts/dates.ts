// A test with a date that is near today passes tonight, and turns the suite red once that day has come.

import type { AddedCode } from './added-code.ts';

const day = 86_400_000;
/** A date further ahead than this outlasts the test. */
const yearsAhead = 10;

const months = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const month = `(?:time\\.|Month\\.)?(?<month>\\d{1,2}|(?:${months.join('|')})[a-z]*)`;
const dateForms = [
  /(?<![\w.])(?<year>\d{4})[-/](?<month>\d\d)[-/](?<day>\d\d)(?!\d)/g,
  new RegExp(
    `(?<call>Date|UTC|date|datetime|of|new|_opt|_ymd|_hms)\\((?<year>\\d{4}), *${month}, *(?<day>\\d{1,2})`,
    'gi',
  ),
  /\b(?<month>[a-z]{3,9})\.? (?<day>\d{1,2}),? (?<year>\d{4})\b/gi,
  /\b(?<day>\d{1,2})[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})\b/gi,
];

/** For `git grep -E` too. */
export const clockPattern =
  'Date\\.now\\(|new Date\\(\\)|\\.(now|utcnow|today|Now|Since|Until)\\(|::now\\(|time\\.time\\(|(Time|Date)\\.(now|today|current)|currentTimeMillis|(moment|dayjs)\\(\\)';
const fixesClock =
  /useFakeTimers|setSystemTime|mock\.timers|FakeTimers|MockDate|freez(?:e_time|egun)|time_machine|timecop|travel_to|synctest|(?:fake|mock|fixed|frozen)_?(?:clock|time|now)|Clock\.fixed|\b(?:now|today|clock)\w*['"]?\s*(?::=|[:=])(?!=)(?![^\n]*(?:now|today|Date)\(\))|(?:spyOn|stub|method|patch|setattr)[^\n]*\b(?:Date|now|today|datetime|time)\b/i;
/** A spec with none of these words is not about how a date stands to the present. */
const aboutThePresent =
  /\b(?:now|today|tomorrow|yesterday|current(?:ly)?|this (?:year|month|week)|expir\w*|\w*due|deadlines?|future|past|ago|ages?|old(?:er)?|upcoming|elapsed|remain\w*|until|since|left|stale|recent\w*|yet|still|late|passed|valid\w*|active)\b/i;

function datesIn(line: string): { text: string; year: number; at: number }[] {
  return dateForms
    .flatMap((form) => [...line.matchAll(form)])
    .flatMap(({ 0: text, index, groups: { year = '', month = '', day: date = '' } = {} }) => {
      const fromZero = /(?:new |Date\.)$/.test(line.slice(0, index)) && /^(?:Date|UTC)\(/.test(text);
      const number = /\d/.test(month)
        ? Number(month) - Number(!fromZero)
        : months.indexOf(month.slice(0, 3).toLowerCase());
      return number >= 0 && number < 12
        ? { text, year: Number(year), at: Date.UTC(Number(year), number, Number(date)) }
        : [];
    });
}

/**
 * What ties the added cases to the day of `now`: a date from yesterday to a few years ahead, this year's number, or the
 * years since a date. It matters only if the project reads the clock.
 */
export function datesNearToday({ text, added }: AddedCode, spec: string, now: number): string[] {
  const isAboutNow = aboutThePresent.test(spec) || new RegExp(clockPattern).test(added.join('\n'));
  if (!isAboutNow || fixesClock.test(text)) return [];
  const thisYear = new Date(now).getUTCFullYear();
  const found = added.flatMap((line) => {
    const dates = datesIn(line);
    const [date] = dates;
    const rest = dates.reduce((left, each) => left.replace(each.text, ''), line);
    const has = (number: number): boolean => new RegExp(`(?<![\\w.])${number}(?![\\w.])`).test(rest);
    if (!date) return /\b(?:current|this) year\b/i.test(spec) && has(thisYear) ? `${thisYear}` : [];
    // With a second date, the case compares the two, or expects one for the other.
    if (dates.length > 1) return [];
    const isNear = date.at > now - 2 * day && date.year <= thisYear + yearsAhead;
    const years = Math.floor((now - date.at) / day / 365.25);
    return isNear || (/\b(?:ages?|years?)\b/i.test(spec) && years > 2 && has(years)) ? date.text : [];
  });
  return [...new Set(found)];
}
