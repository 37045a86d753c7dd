import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactor } from '../../../workers/lib/redact.ts';
import { Output } from '../../../workers/sandbox/output.ts';

function printed(text: string, chunkSize: number, secrets: string[]): string {
  const output = new Output(redactor(secrets), undefined);
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) output.write('stdout', bytes.subarray(at, at + chunkSize));
  return output.end();
}

test('values are hidden as plain text, the longest first, unless they are too short to be secrets', () => {
  const redact = redactor(['', 'true', 'pa$$.word(1)', 'pa$$.word(1)-more']);
  expect(redact('true pa$$.word(1)-more pa$$.word(1) pa$$xword(1)')).toBe('true [redacted] [redacted] pa$$xword(1)');
});

test('a secret of several lines is hidden, though they arrive apart', () => {
  const key = 'FIRST-LINE-OF-KEY\r\nSECOND-LINE-OF-KEY\r\n';
  expect(printed(key, 1, [key])).toBe('[redacted]\r\n[redacted]\r\n');
});

test('no chunking and no cut leaves a piece of a secret or half a character', () => {
  const secret = 'ZQ🔑ZQZQ-ZQZQZQ';
  const piece = fc.constantFrom(secret, secret, 'x', '🌙', 'é');
  const pattern = fc.tuple(fc.array(piece, { minLength: 1, maxLength: 9 }), fc.constantFrom('', '\n'));
  fc.assert(
    fc.property(pattern, fc.integer({ min: 500, max: 70_000 }), ([pieces, end], chunkSize) => {
      const unit = pieces.join('') + end;
      const text = unit.repeat(Math.ceil(500_000 / unit.length));
      const output = printed(text, chunkSize, [secret]);
      const [head = '', cut, tail = ''] = output.split(/\n\[… (\d+) characters cut …\]\n/);
      const whole = text.replaceAll(secret, '[redacted]');
      expect(whole.startsWith(head) && whole.endsWith(tail)).toBe(true);
      expect(head.length + Number(cut) + tail.length).toBe(whole.length);
      expect(/[ZQ\ufffd]|\p{Surrogate}/u.test(output)).toBe(false);
    }),
    { seed: 1, numRuns: 60 },
  );
});
