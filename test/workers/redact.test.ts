import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { redactor, redactorOfVariables } from '../../workers/lib/redact.ts';

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ['HTTPS_PROXY', 'http://me:made%2Fup-word@proxy:3128', 'made%2Fup-word or made/up-word', '[redacted] or [redacted]'],
  ['http_proxy', 'me:made-up-word@proxy:3128', 'me:made-up-word', 'me:[redacted]'],
  ['HTTPS_PROXY', 'http://me:abc@proxy', 'abc, http://me:abc@proxy', 'abc, http[redacted]proxy'],
  ['OPENAI_BASE_URL', 'https://me:made-up-word@example.com', 'made-up-word', '[redacted]'],
  ['NAMED', 'postgres://me:made-up-word@db/app', 'made-up-word', '[redacted]'],
  ['NAMED', 'postgres://postgres:postgres@db/app', 'postgres', 'postgres'],
])('with %s=%s, %j becomes %j', (name, value, text, hidden) => {
  vi.stubEnv(name, value);
  expect(redactorOfVariables(['NAMED'])(text)).toBe(hidden);
});

test('a secret is hidden in a URL, in JSON and anywhere in base64', () => {
  const secrets = fc.string({ minLength: 8, maxLength: 40 }).filter((text) => text.trim() === text);
  const isHidden = (secret: string, before: string, after: string): void => {
    const redact = redactor([secret]);
    expect(redact(encodeURIComponent(secret))).toBe('[redacted]');
    expect(redact(JSON.stringify(secret).slice(1, -1))).toBe('[redacted]');
    expect(redact(Buffer.from(before + secret + after).toString('base64'))).toContain('[redacted]');
  };
  fc.assert(fc.property(secrets, fc.string(), fc.string(), isHidden), { seed: 1, numRuns: 200 });
});
