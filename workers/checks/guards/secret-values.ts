// Which parts of a settings file, such as .env, are secrets. Hiding every value would garble output with words like `localhost`.
import { commonValue, passwordsInUrls, shortestSecret } from '../../lib/redact.ts';
import { scan } from './scanner.ts';

/** `NAME=value`, `name: value` and `"name": "value"`. */
const assignment =
  /([\w.-]{1,100})["']?[ \t]*(?:=|:(?!\d+\/))[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(\S.*?)(?=\s+#|\s*$))/gm;
const secretName = /key|secret|token|pass|pwd|credential|auth(?!or(?!iz))|salt|private|dsn|cookie|signature|webhook/i;
/** The name of where a secret is, or of a fact about it. */
const aboutASecret = /(path|file|dir|name|type|user|host|domain|region|algorithm)$/i;
/** As in Maven's settings.xml and in .netrc. */
const taggedPassword = /(?<=<(?:password|passphrase)>)[^<]+|(?<=\blogin\s+\S+\s+password\s+)\S+/g;
const privateKey = /(?<=PRIVATE KEY-----)[^-]+(?=-----END)/g;
/** Long, with letters and digits, and no path or address. */
const looksRandom = /^(?=.*\d)(?=.*[a-z])[\w+-][\w+/-]{19,}=*$/i;

/** `name` is the file's. */
export async function secretsIn(name: string, text: string): Promise<string[]> {
  if (text.includes('\0')) return [];
  const scanned = (await scan(name, text)).map(({ start, end }) => text.slice(start, end));
  return [...new Set([...secretsByForm(text), ...scanned.filter(isWorthHiding)])];
}

/** Those that a name or a form gives away, with no scanner. */
export function secretsByForm(text: string): string[] {
  const assigned = [...text.matchAll(assignment)].flatMap(([, key = '', ...forms]) => {
    const value = forms.find((form) => form !== undefined) ?? '';
    const isVariable = key === key.toUpperCase();
    return (secretName.test(key) && !aboutASecret.test(key)) || (isVariable && looksRandom.test(value)) ? value : [];
  });
  const values = [
    ...assigned,
    ...passwordsInUrls(text),
    ...(text.match(taggedPassword) ?? []),
    ...(text.match(privateKey) ?? []),
    // As in Rails' master.key.
    ...(looksRandom.test(text.trim()) ? [text.trim()] : []),
  ];
  return values.filter(isWorthHiding);
}

function isWorthHiding(value: string): boolean {
  return value.length >= shortestSecret && !commonValue.test(value);
}
