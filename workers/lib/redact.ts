/** Shorter values, such as `true` or a port, are no secrets, and hiding them would garble the output. */
export const shortestSecret = 8;

export type Redact = (text: string) => string;

/** Hides each value. Output is redacted line by line, so each line of a value is hidden by itself too. */
export function redactor(values: string[]): Redact {
  const secrets = values
    .flatMap((value) => [value, ...value.split('\n')])
    .map((value) => value.trim())
    .filter((value) => value.length >= shortestSecret)
    .sort((a, b) => b.length - a.length);
  if (secrets.length === 0) return (text) => text;
  const literals = [...new Set(secrets)].map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const pattern = new RegExp(literals.join('|'), 'g');
  return (text) => text.replace(pattern, '[redacted]');
}

/** Hides what these variables hold in this process, and `more`. */
export function redactorOfVariables(names: string[], more: string[] = []): Redact {
  return redactor([...names.map((name) => process.env[name] ?? ''), ...more]);
}
