// The generated parts of the manual. Each stands in its page between `<!-- generated: NAME -->` and `<!-- end -->`.
import type { Command, Option } from 'commander';
import { commandLine } from '../../harness/cli/command-line.ts';
import { attemptLineSchema } from '../../harness/log/attempt-line.ts';
import { remedies } from '../../harness/report/remedies.ts';
import { settingsSchema } from '../../harness/settings/settings-schema.ts';
import { taskSchema } from '../../harness/tasks/task-schema.ts';
import { type Key, keysOf } from './keys.ts';

export const keys = {
  settings: keysOf(settingsSchema('/', { values: {}, need: 'optional' })),
  tasks: keysOf(taskSchema),
  // The description of a key of the log names the parts of its value.
  log: keysOf(attemptLineSchema).filter(({ path }) => !path.includes('.')),
};

/** For each page, its sections by name. */
export const sections: Record<string, Record<string, () => string>> = {
  'docs/reference/settings.md': { keys: () => groupedKeys(keys.settings) },
  'docs/reference/tasks.md': { keys: () => keyTable(keys.tasks) },
  'docs/reference/commands.md': { commands: () => commandLine().commands.map(commandSection).join('\n\n') },
  'docs/reference/log.md': { keys: logTable },
  'docs/troubleshooting.md': { reasons: remedySections },
};

/** The page with its generated sections written anew. */
export function regenerated(path: string, page: string): string {
  return Object.entries(sections[path] ?? {}).reduce((text, [name, generate]) => {
    const opening = `<!-- generated: ${name} -->`;
    const start = text.indexOf(opening);
    const end = text.indexOf('<!-- end -->', start);
    if (start < 0 || end < 0) throw new Error(`${path} needs the lines ${opening} and <!-- end -->. Add them.`);
    return `${text.slice(0, start)}${opening}\n\n${generate()}\n\n${text.slice(end)}`;
  }, page);
}

function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(line)].join('\n');
}

function keyTable(rows: Key[]): string {
  return table(
    ['Key', 'Value', 'Default', 'Meaning'],
    rows.map(({ path, value, fallback, description }) => [`\`${path}\``, value, fallback, description]),
  );
}

/** The plain keys first, and then a section for each key that holds others. */
function groupedKeys(all: Key[]): string {
  const under = ({ path }: Key): Key[] => all.filter((key) => key.path.startsWith(`${path}.`));
  const top = all.filter(({ path }) => !path.includes('.'));
  const groups = top
    .filter((key) => under(key).length > 0)
    .map((key) => `### ${key.path}\n\n${key.description}\n\n${keyTable(under(key))}`);
  return [keyTable(top.filter((key) => under(key).length === 0)), ...groups].join('\n\n');
}

function logTable(): string {
  return table(
    ['Key', 'Value', 'Present', 'Meaning'],
    keys.log.map(({ path, value, fallback, description }) => [
      `\`${path}\``,
      value,
      fallback === 'required' ? 'always' : '',
      description,
    ]),
  );
}

/** A heading each, so that a search or a link can land on one. */
function remedySections(): string {
  return Object.entries(remedies)
    .map(([reason, { happened, todo }]) => `### ${reason}\n\n${happened}\n\n**What to do:** ${todo}`)
    .join('\n\n');
}

function commandSection(command: Command): string {
  const usage = `nightjar ${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim();
  const options = command.options.filter(({ hidden }) => !hidden).map(optionRow);
  return [
    `### ${command.name()}`,
    `\`${usage.replace('...', '…')}\`: ${command.description()}.`,
    ...(options.length > 0 ? [table(['Option', 'Default', 'Meaning'], options)] : []),
  ].join('\n\n');
}

function optionRow({ flags, defaultValue, description, argChoices }: Option): string[] {
  const choices = argChoices ? `${argChoices.map((choice) => `\`${choice}\``).join(', ')}; ` : '';
  return [`\`${flags}\``, defaultValue === undefined ? '' : `\`${defaultValue}\``, choices + description];
}
