// The made-up project that the benchmark works on, and the fixed script that stands in for a model.
import type { ScriptedReply } from '../../harness/demo/scripted-model/script.ts';

const nouns = `Account Address Basket Booking Carrier Coupon Customer Delivery Discount Invoice Journal Ledger Order
  Parcel Payment Product Receipt Refund Report Session Stock Supplier Ticket Voucher`.split(/\s+/);
const verbs = `archive audit cancel check close copy count create export find format import load merge open parse price
  renew save split`.split(/\s+/);

const nounAt = (index: number): string => nouns[index % nouns.length] ?? '';
const nameAt = (file: number, verb: number): string => `${verbs[verb % verbs.length]}${nounAt(file)}`;
const pathAt = (file: number): string => `src/${nounAt(file).toLowerCase()}.js`;
const limitAt = (file: number, verb: number): string => `const limit = options.limit ?? ${100 + file * 20 + verb};`;

/** 14 lines, with a call into another file. Twenty of them make a file of 280. */
function functionAt(file: number, verb: number): string {
  const item = nounAt(file).toLowerCase();
  return `/** Runs the ${verbs[verb]} step on each entry that is due. */
export function ${nameAt(file, verb)}(${item}, options = {}) {
  ${limitAt(file, verb)}
  const results = [];
  for (const entry of ${item}.entries.slice(0, limit)) {
    if (entry.state === '${verbs[(verb + file) % verbs.length]}') continue;
    const amount = Math.round(entry.amount * ${1 + ((file * 7 + verb) % 9)}) / 100;
    const next = options.steps.${nameAt(file + verb + 1, verb + 3)}(entry, options);
    results.push({ id: entry.id, amount, next });
  }
  options.log?.('${verbs[verb]}', results.length);
  return results;
}

`;
}

/** A line for each of the 480 functions, as verbose test runners print. One fails, half way through. */
const testRun = `import { readdirSync } from 'node:fs';
let count = 0;
for (const file of readdirSync('src').sort()) {
  for (const name of Object.keys(await import('./src/' + file))) {
    const failed = ++count === 240;
    console.log((failed ? 'not ok ' : 'ok ') + count + ' - ' + name + ' handles an empty list');
    if (failed) console.log('  expected: []\\n  actual: undefined');
  }
}
console.log('# pass ' + (count - 1) + '\\n# fail 1');
process.exitCode = 1;
`;

export const files: Record<string, string> = {
  ...Object.fromEntries(
    nouns.map((_, file) => [pathAt(file), verbs.map((_, verb) => functionAt(file, verb)).join('')]),
  ),
  'package.json': '{ "type": "module" }\n',
  'test.js': testRun,
};

export const prompt =
  'Raise the default limit of the archive steps for accounts, addresses, baskets and bookings to 1000.';

const one = (name: string, args: Record<string, unknown>): ScriptedReply => ({ calls: [{ name, arguments: args }] });
const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));

/** With `bySymbol`, each read asks for the one function that the round is about instead of its file. */
export function replay(bySymbol: boolean): ScriptedReply[] {
  const reading = (file: number, verb: number): Record<string, unknown> => ({
    path: pathAt(file),
    ...(bySymbol && { symbol: nameAt(file, verb) }),
  });
  // Searches take turns: a function's name, which is on a few lines, and a word that is on dozens.
  const look = (file: number): ScriptedReply => ({
    calls: [
      { name: 'read', arguments: reading(file, 0) },
      { name: 'search', arguments: { query: file % 2 ? nounAt(file + 5) : nameAt(file + 5, file) } },
    ],
  });
  const change = (file: number): ScriptedReply[] => [
    one('edit', { path: pathAt(file), old: limitAt(file, 0), new: 'const limit = options.limit ?? 1000;' }),
    one('read', reading(file, 0)),
    one('bash', { command: 'node test.js' }),
  ];
  return [
    ...times(20, look),
    ...times(8, (index) => look((index * 7) % 20)),
    ...times(4, change).flat(),
    { text: 'Done.' },
  ];
}
