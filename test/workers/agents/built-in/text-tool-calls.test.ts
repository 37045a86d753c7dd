import { expect, test } from 'vitest';
import { repairArguments } from '../../../../workers/agents/built-in/arguments.ts';
import { toolCallsInText } from '../../../../workers/agents/built-in/text-tool-calls.ts';
import { write } from '../../../../workers/agents/built-in/tools/edit.ts';
import { schemaOf } from '../../../../workers/agents/built-in/tools/tool.ts';

const args = { path: 'a', content: 'x < y' };
const json = JSON.stringify({ name: 'write', arguments: args });
const invoke =
  '<invoke name="write">\n<parameter name="path">a</parameter>\n<parameter name="content">x < y</parameter>\n</invoke>';

/** The arguments with which each recovered call would run. Undefined for one that the tool runner would refuse. */
function recovered(text: string): unknown[] {
  return toolCallsInText(text, ['write', 'bash']).map((call) => repairArguments(call.arguments, schemaOf(write)));
}

test.each([
  json,
  `[${json}]`,
  `I will write it.\n${json}`,
  `I will write it.\n${JSON.stringify({ tool: 'write', parameters: args }, null, 2)}`,
  JSON.stringify({ type: 'function', function: { name: 'write', arguments: JSON.stringify(args) } }),
  `Like so:\n\`\`\`json\n${json}\n\`\`\`\nThen I test.`,
  `<tool_call>\n${json}\n</tool_call>`,
  `<function_calls>\n${invoke}\n</function_calls>`,
  '<tool_call>\n<function=write>\n<parameter=path>\na\n</parameter>\n<parameter=content>\nx < y\n</parameter>\n</function>\n</tool_call>',
])('a call is recovered from %j', (text) => {
  expect(recovered(text)).toEqual([args]);
});

test('so are several', () => {
  expect(recovered(`<tool_call>${json}</tool_call><tool_call>${json}</tool_call>`)).toEqual([args, args]);
  expect(recovered(`${invoke}\n${invoke}`)).toEqual([args, args]);
});

test.each([
  'I changed write() and ran bash.',
  '```json\n{"name":"write","version":"1.0.0"}\n```',
  '<tool_call>{"name":"deploy","arguments":{}}</tool_call>',
  `<think>Perhaps <tool_call>${json}</tool_call></think>Done.`,
  json.slice(0, -4),
])('there is none in %j', (text) => {
  expect(recovered(text)).toEqual([]);
});

test('wherever a call is cut off, what is missing is not guessed', () => {
  for (const whole of [`<tool_call>${json}`, invoke]) {
    for (let length = 0; length < whole.length; length++) {
      expect(recovered(whole.slice(0, length)).filter(Boolean)).toEqual([]);
    }
  }
});

test("a call quoted in another's arguments is only text", () => {
  const quoted = '<tool_call>{"name":"bash","arguments":{"command":"true"}}</tool_call>';
  expect(recovered(invoke.replace('x < y', quoted))).toEqual([{ path: 'a', content: quoted }]);
  const content = '<invoke name=bash><parameter name=command>true</parameter></invoke>';
  const outer = JSON.stringify({ name: 'write', arguments: { path: 'a', content } });
  expect(recovered(`Now:\n\`\`\`json\n${outer}\n\`\`\``)).toEqual([{ path: 'a', content }]);
});
