// How long a streamed reply takes to reach an agent in its sandbox, with the gateway and without.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { shellQuote } from '../../workers/lib/shell.ts';
import type { Machine, Sample } from './machine.ts';
import { makeRepository } from './repository.ts';

/** Faster than any model writes, so that the gateway's share is larger than it would be. */
const stream = { events: 400, interval: 2 };

/** Prints the median seconds of nine replies. */
const client = `const times = [];
for (let n = 0; n < 9; n += 1) {
  const began = performance.now();
  const headers = { 'x-api-key': process.env.ANTHROPIC_API_KEY ?? '' };
  await (await fetch((process.env.ANTHROPIC_BASE_URL ?? process.argv[1]) + '/v1/messages', { method: 'POST', headers, body: 'x'.repeat(1e5) })).text();
  times.push(performance.now() - began);
}
console.log(times.sort((a, b) => a - b)[4] / 1000);`;

export async function streamedReply(machine: Machine): Promise<[Sample, Sample]> {
  const server = createServer(async (request, response) => {
    await once(request.resume(), 'end');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const began = performance.now();
    for (let event = 1; event <= stream.events; event += 1) {
      response.write(
        'event: content_block_delta\ndata: {"type":"content_block_delta","delta":{"type":"text_delta","text":"word "}}\n\n',
      );
      await sleep(began + event * stream.interval - performance.now());
    }
    response.end('event: message_stop\ndata: {"type":"message_stop"}\n\n');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  await makeRepository(machine, { tasks: 2 });
  const file = join(machine.repo, 'nightjar.yaml');
  const settings = parse(readFileSync(file, 'utf8'));
  const command = `node --input-type=module -e ${shellQuote(client)} ${url}; ${settings.agents.script.command}`;
  const night = async (task: string, agent: object, network: string): Promise<Sample> => {
    writeFileSync(
      file,
      stringify({ ...settings, agents: { script: { command, ...agent } }, sandbox: { kind: 'bubblewrap', network } }),
    );
    await machine.nightjar(['run', task]);
    const [line] = JSON.parse((await machine.nightjar(['show', task, '--json'])).stdout).attempts;
    return { seconds: Number(line.report) };
  };
  try {
    return [
      await night('t00000-0', { api: 'messages', base_url: url }, 'allowlist'),
      await night('t00001-1', {}, 'limited'),
    ];
  } finally {
    server.close();
  }
}
