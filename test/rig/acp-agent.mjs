// An ACP program that follows its task's name. It keeps its session in HOME, and notes what it is sent there.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { HOME, NIGHTJAR_TASK: task, NIGHTJAR_ROUND: round } = process.env;
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const say = (text) =>
  send({
    method: 'session/update',
    params: { sessionId: 's', update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } } },
  });
let turn;

console.log('A banner that is no JSON');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method) appendFileSync(`${HOME}/calls`, `${method} `);
  if (method === 'initialize')
    send({
      id,
      result: {
        protocolVersion: 1,
        agentCapabilities: { loadSession: true },
        agentInfo: { name: 'scripted', version: '1' },
      },
    });
  else if (method === 'session/new') send({ id, result: { sessionId: 's' } });
  else if (method === 'session/load') {
    say('What was said before. ');
    send({ id, result: {} });
  } else if (method === 'session/cancel') {
    writeFileSync('cancelled', '');
    send({ id: turn, result: { stopReason: 'cancelled' } });
  } else if (method === 'session/prompt') {
    turn = id;
    const options = ['reject_once', 'allow_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
    if (task === 'exits') process.exit(3);
    if (round === '2') say(`${params.prompt[0].text.split('\n')[0]}: `);
    if (task !== 'hangs')
      send({
        id: 'ask',
        method: 'session/request_permission',
        params: { sessionId: 's', toolCall: { toolCallId: 't' }, options },
      });
  } else if (result?.outcome.optionId === 'allow_once') {
    writeFileSync(round === '1' ? 'first.txt' : `${task}.txt`, '');
    say(readFileSync(`${HOME}/calls`, 'utf8'));
    send({ id: turn, result: { stopReason: 'end_turn' } });
  }
}
