import { unescape as percentDecoded } from 'node:querystring';

/** Shorter values, such as `true` or a port, are no secrets, and hiding them would garble the output. */
export const shortestSecret = 8;

/** Hiding these would garble the output too, and they open nothing. */
export const commonValue =
  /^(password|postgres|changeme|localhost|development|production|required|disabled|undefined|\$\{\w+\}|[[{].*)$/i;

/** nightjar reads these though no setting names them, and each may be a URL with a password. */
const urlVariable = /^((https?|ftp|all)_proxy|\w+_base_url|docker_host)$/i;

export type Redact = (text: string) => string;

/** Hides each value. Output is redacted line by line, so each line of a value is hidden by itself too. */
export function redactor(values: string[]): Redact {
  const secrets = values
    .flatMap((value) => [value, ...value.split('\n')])
    .map((value) => value.trim())
    .filter((value) => value.length >= shortestSecret)
    .flatMap(spellingsOf)
    .sort((a, b) => b.length - a.length);
  if (secrets.length === 0) return (text) => text;
  const literals = [...new Set(secrets)].map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(literals.join('|'), 'g');
  return (text) => text.replace(pattern, '[redacted]');
}

/** Hides what these variables hold in this process, the passwords in its URLs, and `more`. */
export function redactorOfVariables(names: string[], more: string[] = []): Redact {
  const valueIn = (name: string): string => process.env[name] ?? '';
  const urls = [...names, ...Object.keys(process.env).filter((name) => urlVariable.test(name))].map(valueIn);
  // A proxy may be given with no scheme.
  const passwords = urls.flatMap((url) => passwordsInUrls(url.includes('://') ? url : `://${url}`));
  return redactor([...names.map(valueIn), ...passwords, ...more]);
}

/** As written and decoded. One that is too short to hide alone is hidden with what stands around it. */
export function passwordsInUrls(text: string): string[] {
  return [...text.matchAll(/:\/\/[^\s:@/]*:([^\s/]+)@/g)].flatMap(([whole, password = '']) => {
    if (commonValue.test(password)) return [];
    return password.length < shortestSecret ? whole : [...new Set([password, percentDecoded(password)])];
  });
}

/** As it is, and as it stands in a URL, in JSON and anywhere in base64, such as in an HTTP header. */
function spellingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inBase64 = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      // The characters at each end also depend on what stands beside it.
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [secret, encodeURIComponent(bytes.toString()), JSON.stringify(secret).slice(1, -1), ...inBase64];
}
