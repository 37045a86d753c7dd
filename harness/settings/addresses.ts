// URLs and email addresses, in which `${NAME}` is read. No message here shows a value.
import type { z } from 'zod';
import { fillIn, hasBadReference, variablesIn } from '../../workers/lib/references.ts';
import { text } from '../yaml/fields.ts';

export interface Variables {
  values: NodeJS.ProcessEnv;
  /** With `optional`, a value that names an unset variable stays as written. */
  need: 'required' | 'optional';
  /** Collects the name of each variable that a value uses. */
  used?: Set<string>;
}

export const badReference = 'names a variable in a form that is not read. Put only its name between the braces.';

function isUrl(value: string, scheme: RegExp): boolean {
  return scheme.test(value) && !/\s/.test(value) && URL.canParse(value) && new URL(value).hostname !== '';
}

export function isRedisUrl(value: string): boolean {
  return isUrl(value, /^rediss?:\/\/[^/]*(\/\d*)?$/);
}

const forms = {
  http: {
    fits: (value: string) => isUrl(value, /^https?:\/\//i),
    problem: 'is not a web URL. Write it like https://example.com/path.',
  },
  smtp: {
    fits: (value: string) => isUrl(value, /^smtps?:\/\//i),
    problem:
      'is not an SMTP URL. Write it like smtps://user:password@host:465, with / # ? in the password percent-encoded.',
  },
  redis: {
    fits: isRedisUrl,
    problem:
      'is not a Redis URL. Write it like redis://:password@host:6379, with / # ? in the password percent-encoded.',
  },
  email: {
    fits: (value: string) => /^([^\s@<>,]+@[^\s@<>,]+|[^<>\p{Cc}]*<[^\s@<>,]+@[^\s@<>,]+>)$/u.test(value),
    problem: 'is not one email address. Write it like me@example.com, and several as a list.',
  },
};

export function address(form: keyof typeof forms, { values, need, used }: Variables): z.ZodType<string> {
  return text.transform((written, context) => {
    const refuse = (message: string): string => {
      context.addIssue(message);
      return written;
    };
    if (hasBadReference(written)) return refuse(badReference);
    const names = variablesIn(written);
    for (const name of names) used?.add(name);
    const { value, unset } = fillIn(written, values);
    if (unset.length === 0 && forms[form].fits(value)) return value;
    if (names.length === 0) return refuse(forms[form].problem);
    if (need === 'optional') return written;
    if (unset.length === 0) return refuse(`with ${names.join(' and ')} filled in ${forms[form].problem}`);
    return refuse(`needs ${unset.join(' and ')}, which the environment does not set. Export it, or remove the key.`);
  });
}
