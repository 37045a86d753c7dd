// A scripted model that speaks the part of Google's generateContent that Gemini CLI uses.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Script } from '../../harness/demo/scripted-model/script.ts';

/** Gemini CLI asks for JSON when it picks a model, or wonders whose turn it is. */
const asideAnswer = {
  reasoning: 'None.',
  complexity_reasoning: 'None.',
  complexity_score: 1,
  model_choice: 'flash',
  next_speaker: 'user',
};

export async function startGeminiModel(script: Script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming);
    const answer = (status: number, value: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const whole = (parts: object[], { input, output, cache_read = 0 } = { input: 1, output: 1 }) => ({
      candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: input + cache_read,
        cachedContentTokenCount: cache_read,
        candidatesTokenCount: output,
      },
    });
    if (incoming.url.includes(':countTokens')) return answer(200, { totalTokens: 1 });
    if (!incoming.url.includes(':streamGenerateContent'))
      return answer(200, whole([{ text: JSON.stringify(asideAnswer) }]));

    const parts = body.contents.flatMap(({ role, parts }) => (role === 'user' ? parts : []));
    const request = {
      texts: parts.flatMap(({ text }) => text ?? []),
      results: parts.flatMap(({ functionResponse }) => JSON.stringify(functionResponse) ?? []),
      turns: body.contents.filter(({ role }) => role === 'model').length,
      headers: incoming.headers,
      body,
    };
    requests.push(request);
    const { error, text, calls = [], usage } = await script(request);
    if (error)
      return answer(error.status, { error: { code: error.status, message: error.message, status: error.code } });
    const reply = [
      ...(text ? [{ text }] : []),
      ...calls.map(({ name, arguments: args }) => ({ functionCall: { name, args } })),
    ];
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(whole(reply, usage))}\n\n`);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
