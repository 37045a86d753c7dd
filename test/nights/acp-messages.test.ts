// ACP programs that break the protocol, or pass on their provider's errors.
import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';

/** Answers `method` with the value of the expression, and all else properly. */
const program = (method: string, answer: string) => `
const usual = { initialize: { protocolVersion: 1 }, 'session/new': { sessionId: 's' } };
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(method === '${method}' ? ${answer} : { result: usual[method] }) }));
});`;

test.each([
  ['initialize', '{ result: null }', 'agent_crashed', 'empty answer to initialize'],
  ['session/new', '{ result: null }', 'agent_crashed', 'without its sessionId'],
  ['session/prompt', '{ result: null }', 'agent_crashed', 'without its stopReason'],
  ['session/prompt', "{ result: { stopReason: 'end_turn', more: 'x'.repeat(50e6) } }", 'agent_crashed', 'over 16 MB'],
  ['session/prompt', "{ error: { code: 429, message: 'Rate limit exceeded.' } }", 'provider', 'is limiting'],
  ['session/prompt', "{ error: { code: 503, message: 'Overloaded.' } }", 'provider', 'is unavailable'],
])('%s answered with %s is the fault %s', async (method, answer, reason, words) => {
  const repo = repository({
    tasks: ['a'],
    files: { 'agent.js': program(method, answer) },
    settings: { agents: { mine: { acp: 'node agent.js' } }, limits: { outage: '1ms' } },
  });
  await repo.night();
  expect(repo.log[0]).toMatchObject({ outcome: 'fault', reason, detail: expect.stringContaining(words) });
});
