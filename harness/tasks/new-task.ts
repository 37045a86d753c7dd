// The text of a task file that `add` writes.
import { stringify } from 'yaml';
import { parseYaml } from '../yaml/parse.ts';
import { parseTasks } from './task-file.ts';

/** The keys of a task, with numbers as they were typed. */
export interface NewTask {
  spec?: string;
  test?: string;
  [key: string]: unknown;
}

/** Offered in the template, for each key that no flag has set. */
const hints: Record<string, string> = {
  given: '[test/new.test.js]    # uncommitted files that land with the change',
  hidden: '{ files: [test/edge.test.js] }    # tests that no agent sees',
  needs: '[another-task]    # tasks that must merge first',
  priority: '0    # higher goes first',
};

/** YAML from which the task reader gets these very values. */
export function taskText({ spec, test, ...rest }: NewTask): string {
  const unquoted = (_key: unknown, value: unknown): unknown =>
    typeof value === 'string' && /^(0|-?[1-9]\d{0,8})$/.test(value) ? Number(value) : value;
  const others = stringify(rest, unquoted, { lineWidth: 0 }).replace(/^\{\}\n$/, '');
  return `${keyText('spec', spec)}${keyText('test', test)}${others}`;
}

/** The same with room for what is missing, for an editor. */
export function template(task: NewTask): string {
  const offered = Object.entries(hints).filter(([key]) => task[key] === undefined);
  return [
    '# spec: what to do, for someone who cannot ask. test: a command that fails now and passes when it is done.\n',
    task.spec === undefined ? 'spec: |\n  \n' : keyText('spec', task.spec),
    task.test === undefined ? 'test: \n' : '',
    taskText({ ...task, spec: undefined }),
    ...offered.map(([key, hint]) => `# ${key}: ${hint}\n`),
  ].join('');
}

/** In the most readable style that survives: the reader refuses some text that YAML allows unquoted. */
function keyText(key: 'spec' | 'test', typed: string | undefined): string {
  if (typed === undefined) return '';
  const value = typed.trim();
  const styled = (text: string): string => stringify({ [key]: text }, { lineWidth: 0, blockQuote: 'literal' });
  const readsBack = (text: string): boolean => {
    const [task] = parseTasks('task.yaml', parseYaml(Buffer.from(text)));
    const read = task?.node.children?.get(key);
    return !read?.problem && String(read?.value).trim() === value;
  };
  const styles = [...(key === 'test' ? [styled(value)] : []), styled(`${value}\n`)];
  return styles.find(readsBack) ?? `${key}: ${JSON.stringify(value)}\n`;
}
