// Finds tool calls that a model wrote into its text, as those behind a server with no tool parser do.
import type { ToolCall } from '../../models/wire.ts';
import { isFields, parseLoosely } from './arguments.ts';

type Written = Omit<ToolCall, 'id'>;

/** The first form that yields a call is taken, so that a call quoted inside another's arguments does not run. */
const forms: ((text: string) => Written[])[] = [
  fromJson,
  (text) => bodies(text, /<tool_call>(.*?)(?:<\/tool_call>|$)/gs).flatMap(fromTag),
  fromXml,
  (text) => bodies(text, /^```(?:json|tool_call)?[ \t]*\n(.*?)^```/gms).flatMap(fromJson),
  (text) => bodies(text, /^([[{].*[}\]])\s*$/gm).flatMap(fromJson),
  (text) => bodies(text, /^([[{].*[}\]])/gms).flatMap(fromJson),
];

/** Only calls of the named tools count. Anything else that looks like a call is just text. */
export function proseCalls(text: string, tools: string[]): ToolCall[] {
  // A call that the model only thought about is not one that it made.
  const said = text.replace(/^\s*<think>.*?(<\/think>|$)/s, '').trim();
  for (const form of forms) {
    const calls = form(said).filter(({ name }) => tools.includes(name));
    if (calls.length) return calls.map((call, index) => ({ ...call, id: `prose_${index}` }));
  }
  return [];
}

function bodies(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map((match) => match[1] ?? '');
}

function fromJson(text: string): Written[] {
  return [parseLoosely(text)].flat().flatMap((value) => {
    const call = isFields(value) && isFields(value.function) ? value.function : value;
    if (!isFields(call)) return [];
    const name = call.name ?? call.tool;
    const given = call.arguments ?? call.parameters ?? call.input ?? call.args;
    // A name alone could as well be a package.json.
    return typeof name === 'string' && given !== undefined ? [{ name, arguments: JSON.stringify(given) }] : [];
  });
}

/** The tag says that a call was meant. A broken one goes on as it is, so that the door can tell the model. */
function fromTag(body: string): Written[] {
  const whole = fromJson(body);
  const name = /^\s*\{\s*"name"\s*:\s*"(\w+)"/.exec(body)?.[1];
  return whole.length || !name ? whole : [{ name, arguments: body }];
}

/** `<invoke name="read"><parameter name="path">…`, or the same as `<function=read><parameter=path>…`. */
function fromXml(text: string): Written[] {
  const blocks = text.matchAll(/<(?:\w+:)?(invoke|function)(?: name=|=)"?(\w+)"?>(.*?)(<\/(?:\w+:)?\1>|$)/gs);
  return [...blocks].map(([, tag, name = '', body = '', closed]) => {
    const parameters = [...body.matchAll(/<(?:\w+:)?parameter(?: name=|=)"?(\w+)"?>(.*?)<\/(?:\w+:)?parameter>/gs)];
    const whole = closed && parameters.length === body.split(/<(?:\w+:)?parameter[ =]/).length - 1;
    // The second form puts each value on lines of its own.
    const entries = parameters.map(([, key, value = '']) => [
      key,
      tag === 'invoke' ? value : value.replace(/^\n|\n$/g, ''),
    ]);
    return { name, arguments: whole ? JSON.stringify(Object.fromEntries(entries)) : `<${body}` };
  });
}
