// Finds tool calls that a model wrote into its text, as those behind a server with no tool parser do.

import { isRecord } from '../../lib/json.ts';
import type { ToolCall } from '../../models/adapter.ts';
import { parseLoosely } from './arguments.ts';

type TextCall = Omit<ToolCall, 'id'>;

/** Each way to write a call: where it is in the text, and how to read what the pattern's group holds. */
const forms: [RegExp, (body: string) => TextCall[]][] = [
  [/<tool_call>(.*?)(?:<\/tool_call>|$)/gs, fromTag],
  [/(<(?:\w+:)?(invoke|function)(?: name=|=).*?(?:<\/(?:\w+:)?\2>|$))/gs, fromXml],
  [/^```(?:json|tool_call)?[ \t]*\n(.*?)^```/gms, fromJson],
  // Bare JSON: on one line, then over several.
  [/^([[{].*[}\]])[ \t]*$/gm, fromJson],
  [/^([[{].*[}\]])/gms, fromJson],
];

/** Only calls of the named tools count. Anything else that looks like a call is just text. */
export function toolCallsInText(text: string, tools: string[]): ToolCall[] {
  // A call that the model only thought about is not one that it made.
  const said = text.replace(/^\s*<think>.*?(<\/think>|$)/s, '').trim();
  const found = forms.flatMap(([pattern, read]) =>
    [...said.matchAll(pattern)].map((match) => ({
      start: match.index,
      end: match.index + match[0].length,
      calls: read(match[1] ?? ''),
    })),
  );
  const calls: TextCall[] = [];
  let reached = 0;
  for (const each of found.sort((a, b) => a.start - b.start)) {
    // What starts inside another call is quoted in its arguments.
    if (each.start < reached || each.calls.length === 0) continue;
    calls.push(...each.calls);
    reached = each.end;
  }
  return calls.filter(({ name }) => tools.includes(name)).map((call, index) => ({ ...call, id: `prose_${index}` }));
}

function fromJson(text: string): TextCall[] {
  return [parseLoosely(text)].flat().flatMap((value) => {
    const call = isRecord(value) && isRecord(value.function) ? value.function : value;
    if (!isRecord(call)) return [];
    const name = call.name ?? call.tool;
    const given = call.arguments ?? call.parameters ?? call.input ?? call.args;
    // A name alone could as well be a package.json.
    return typeof name === 'string' && given !== undefined ? [{ name, arguments: JSON.stringify(given) }] : [];
  });
}

/** The tag says that a call was meant. A broken one goes on as it is, so that the tool runner can tell the model. */
function fromTag(body: string): TextCall[] {
  const whole = fromJson(body);
  const name = /^\s*\{\s*"name"\s*:\s*"(\w+)"/.exec(body)?.[1];
  return whole.length || !name ? whole : [{ name, arguments: body }];
}

/** `<invoke name="read"><parameter name="path">…`, or the same as `<function=read><parameter=path>…`. */
function fromXml(block: string): TextCall[] {
  const [, tag, name] = /^<(?:\w+:)?(invoke|function)(?: name=|=)"?(\w+)"?>/.exec(block) ?? [];
  if (!name) return [];
  const parameters = [...block.matchAll(/<(?:\w+:)?parameter(?: name=|=)"?(\w+)"?>(.*?)<\/(?:\w+:)?parameter>/gs)];
  const opened = block.split(/<(?:\w+:)?parameter[ =]/).length - 1;
  if (!/<\/(\w+:)?(invoke|function)>$/.test(block) || parameters.length !== opened) return [{ name, arguments: block }];
  // The second form puts each value on lines of its own.
  const bare = (value: string): string => (tag === 'invoke' ? value : value.replace(/^\n|\n$/g, ''));
  const entries = parameters.map(([, key, value = '']) => [key, bare(value)]);
  return [{ name, arguments: JSON.stringify(Object.fromEntries(entries)) }];
}
