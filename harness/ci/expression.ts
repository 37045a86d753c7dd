// GitHub's `${{ }}`. What only a real run knows is undefined, and so is all that depends on it.
import { parseJson } from '../../workers/lib/json.ts';
import { at, budget, type Table } from './config.ts';
import { secretValue, unknownValue } from './steps.ts';

const longest = 2000;
const lower = (value: unknown): string => String(value).toLowerCase();

const functions: Record<string, (...values: unknown[]) => unknown> = {
  always: () => true,
  success: () => true,
  failure: () => false,
  cancelled: () => false,
  contains: (all, one) => (Array.isArray(all) ? all.map(lower) : lower(all)).includes(lower(one)),
  startswith: (text, start) => lower(text).startsWith(lower(start)),
  endswith: (text, end) => lower(text).endsWith(lower(end)),
  format: (text, ...values) =>
    String(text)
      .replace(/\{(\d+)\}/g, (_, n) => String(values[n]))
      .slice(0, longest),
  fromjson: (text) => parseJson(String(text)),
};

/** In these a name that is absent is empty. In the others it is unknown. */
const complete = /^(?:matrix|inputs|env)\.|^github\.event\.(?:inputs|label|pull_request\.labels)\b/;

/** The file's `false` is text here, as every scalar is. */
const isTrue = (value: unknown): boolean => Boolean(value) && lower(value) !== 'false';

function evaluate(source: string, context: Table): unknown {
  const tokens: string[] =
    source.length > longest ? [] : (source.match(/'(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S/g) ?? []);
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;

  function operand(): unknown {
    const token = tokens.shift() ?? '';
    if (token === '!') {
      const value = operand();
      return value === undefined ? value : !isTrue(value);
    }
    if (token === '(' || take('(')) {
      const values: unknown[] = [];
      while (tokens.length > 0 && !take(')')) if (!take(',')) values.push(either());
      if (token === '(') return values[0];
      const call = at(functions, lower(token));
      return typeof call === 'function' && !values.includes(undefined) ? call(...values) : undefined;
    }
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (/^(?:true|false|null|[\d.]+)$/i.test(token)) return token === 'null' ? '' : token;
    let path = token;
    while (take('[')) path += `.${tokens.splice(0, 2)[0]?.replaceAll("'", '')}`;
    if (path.startsWith('secrets.')) return /^secrets\.GITHUB_TOKEN$/i.test(path) ? undefined : secretValue;
    const value = at(context, ...path.split('.'));
    if (String(value).includes(unknownValue) || (path.startsWith('matrix.') && !context.matrix)) return undefined;
    return value ?? (complete.test(path) ? '' : undefined);
  }

  function comparison(): unknown {
    const left = operand();
    if (!/^(?:[=!<>]=|[<>])$/.test(tokens[0] ?? '')) return left;
    const [sign, right] = [tokens.shift(), operand()];
    if (left === undefined || right === undefined || /[<>]/.test(sign ?? '')) return undefined;
    return (lower(left || false) === lower(right || false)) === (sign === '==');
  }

  /** `settles` is the truth at which the operator stops. */
  const chain = (sign: string, settles: boolean, next: () => unknown) => (): unknown => {
    let left = next();
    while (take(sign)) {
      const right = next();
      if (left === undefined) left = right !== undefined && isTrue(right) === settles ? right : undefined;
      else if (isTrue(left) !== settles) left = right;
    }
    return left;
  };
  const either: () => unknown = chain('||', true, chain('&&', false, comparison));
  return either();
}

export function interpolate(text: string, context: Table): string {
  const spend = budget(100_000);
  return text.replace(/\$\{\{(.{0,2000}?)\}\}/gs, (_, source) => {
    const value = evaluate(source, context);
    spend(String(value).length);
    // The quotes end the name of the variable, whatever follows.
    return value === undefined || typeof value === 'object' ? `${unknownValue}""` : String(value);
  });
}

/** Undefined where only a real run can tell. */
export function holds(condition: string, context: Table): boolean | undefined {
  const value = evaluate(condition.replace(/\$\{\{|\}\}/g, ''), context);
  return value === undefined ? value : isTrue(value);
}
