// Which parts of a settings file, such as .env, are secrets. Hiding every value would garble output with words like `localhost`.
import { shortestSecret } from '../../lib/redact.ts';
import { scan } from './scanner.ts';

/** `NAME=value`, `name: value` and `"name": "value"`. */
const assignment =
  /([\w.-]{1,100})["']?[ \t]*(?:=|:(?!\d+\/))[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(\S.*?)(?=\s+#|\s*$))/gm;
const secretName = /key|secret|token|pass|pwd|credential|auth(?!or(?!iz))|salt|private|dsn|cookie|signature|webhook/i;
/** The name of where a secret is, or of a fact about it. */
const aboutASecret = /(path|file|dir|name|type|user|host|domain|region|algorithm)$/i;
const commonValue =
  /^(password|postgres|changeme|localhost|development|production|required|disabled|undefined|[[{].*)$/i;
const passwordInUrl = /:\/\/[^\s:@/]*:([^\s@/]+)@/g;
const privateKey = /(?<=PRIVATE KEY-----)[^-]+(?=-----END)/g;
/** Long, with letters and digits, and no path or address. */
const looksRandom = /^(?=.*\d)(?=.*[a-z])[\w+-][\w+/-]{19,}=*$/i;

/** `name` is the file's. */
export async function secretsIn(name: string, text: string): Promise<string[]> {
  if (text.includes('\0')) return [];
  const assigned = [...text.matchAll(assignment)].flatMap(([, key = '', ...forms]) => {
    const value = forms.find((form) => form !== undefined) ?? '';
    const isVariable = key === key.toUpperCase();
    return (secretName.test(key) && !aboutASecret.test(key)) || (isVariable && looksRandom.test(value)) ? value : [];
  });
  const values = [
    ...assigned,
    ...[...text.matchAll(passwordInUrl)].map(([, password = '']) => password),
    ...(text.match(privateKey) ?? []),
    // As in Rails' master.key.
    ...(looksRandom.test(text.trim()) ? [text.trim()] : []),
    ...(await scan(name, text)).map(({ start, end }) => text.slice(start, end)),
  ];
  return [...new Set(values)].filter((value) => value.length >= shortestSecret && !commonValue.test(value));
}
