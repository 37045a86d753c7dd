// The kinds of value in nightjar.yaml and task files. Every scalar arrives as text, and the key's kind says what it
// means. A message that starts with "must" follows the value that was found; any other follows the key's name alone.
import { z } from 'zod';
import { outsideQuotes } from './misread-text.ts';

/** Linux passes no single argument over 128 kB to a shell. */
const longestCommand = 100_000;
/** Node's timers overflow at 24.8 days. */
const longestDuration = 24 * 86_400_000;

export const text = z
  .string('must be text. Write it after the key.')
  .trim()
  .min(1, 'is empty. Fill it in, or remove it.');

/** A name or a path. */
export const word = text
  .refine((value) => !/\p{Cc}/u.test(value), 'must be one line of text. Remove the line break or control character.')
  .refine(
    (value) => !value.includes('${'),
    'names a variable, but those are read only in URLs, addresses and headers. Write the value out.',
  );

export const command = z
  .string('must be one command. Join several with &&.')
  .trim()
  .min(1, 'is empty. Write a command.')
  .max(longestCommand, { error: `is longer than ${longestCommand} characters. Move it into a script.`, abort: true })
  .refine(
    (value) => !/(?![\t\n])\p{Cc}/u.test(value),
    "holds a control character, which is what YAML makes of \\b or \\e in double quotes. Use 'single quotes'.",
  )
  .refine(
    (value) => !outsideQuotes(value).includes('\u00a0'),
    'holds a no-break space, which a shell does not take for a space. Retype its spaces.',
  );

export const variableName = text.regex(
  /^[A-Za-z_]\w*$/,
  'is not the name of a variable. Write only the name, with no $ and no value.',
);

const truths = new Map([
  ...['true', 'yes', 'on', 'y'].map((spelling) => [spelling, true] as const),
  ...['false', 'no', 'off', 'n'].map((spelling) => [spelling, false] as const),
]);

export const flag = z.preprocess(
  (value) => (typeof value === 'string' ? (truths.get(value.toLowerCase()) ?? value) : value),
  z.boolean('must be true or false. Write one of them.'),
);

function numeric(schema: z.ZodNumber): z.ZodType<number> {
  const spelling = /^[+-]?(\d[\d_]*(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
  return z.preprocess(
    (value) => (typeof value === 'string' && spelling.test(value) ? Number(value.replaceAll('_', '')) : value),
    schema,
  );
}

export function count(least: number): z.ZodType<number> {
  const message = `must be a whole number, ${least} or more. Write it in plain digits.`;
  return numeric(z.number(message).int(message).min(least, message));
}

const plainNumber = z.number('must be a number. Write it like 2 or 0.5, with no unit.');
export const number = numeric(plainNumber);
export const amount = numeric(plainNumber.min(0, 'must not be negative. Write 0 or more.'));
export const budget = numeric(plainNumber.positive('must be more than 0. Remove the key to have no limit.'));

/** Numbers with units, such as `1h 30m`, added up. */
function quantity(units: [RegExp, number][], most: number, message: string): z.ZodType<number> {
  return z.string(message).transform((value, context) => {
    let total = 0;
    const rest = value.replace(/(?<![\d.])(\d+(?:\.\d+)?) ?([a-z]+) */gi, (_, digits: string, unit: string) => {
      total += Number(digits) * (units.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
      return '';
    });
    if (rest !== '' || !(total >= 1 && total <= most)) context.addIssue(message);
    return Math.round(total);
  });
}

export const duration = quantity(
  [
    [/^ms$/i, 1],
    [/^(s|secs?|seconds?)$/i, 1000],
    [/^(m|mins?|minutes?)$/i, 60_000],
    [/^(h|hrs?|hours?)$/i, 3_600_000],
    [/^(d|days?)$/i, 86_400_000],
  ],
  longestDuration,
  'must be a duration with a unit, from 1ms to 24d. Write it like 30s, 45m or 6h.',
);

export const size = quantity(
  [
    [/^k(i?b?)$/i, 2 ** 10],
    [/^m(i?b?)$/i, 2 ** 20],
    [/^g(i?b?)$/i, 2 ** 30],
  ],
  Number.MAX_SAFE_INTEGER,
  'must be a size with a unit. Write it like 512m or 4g.',
);

export function choice<const T extends string>(...values: T[]): z.ZodType<T> {
  return z.enum(values, `must be a known value. Write ${values.join(' or ')}.`);
}

/** A list, or one value that stands for a list of one. */
export function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.union([z.array(item), item.transform((one) => [one])], 'must be a list. Write it like [a, b].');
}

export const notMapping = 'must be a mapping. Write `key: value` lines, with a space after each colon.';

/** The message for unknown keys is the list of known ones, from which `validateNode` makes its suggestion. */
export function mapping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join(', ') : notMapping),
  });
}

export const glob = word.refine(
  (pattern) => !/^!|(^|\/)\.\.(\/|$)/.test(pattern),
  "must be a path or a pattern from the repository's root. Write it like migrations/**, with no `!` or `..`.",
);
