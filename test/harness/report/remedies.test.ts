import { expect, test } from 'vitest';
import { commandLine } from '../../../harness/cli/command-line.ts';
import { remedies, remedyFor } from '../../../harness/report/remedies.ts';

test('remedies name only commands that exist', () => {
  const commands = commandLine().commands.map((command) => command.name());
  const named = Object.values(remedies).flatMap(({ todo }) => todo.match(/(?<=`nightjar )\w+/g) ?? []);
  expect(named).toContain('doctor');
  expect(named.filter((name) => !commands.includes(name))).toEqual([]);
});

test('a reason from a later release has no remedy', () => {
  expect([remedyFor('newer'), remedyFor('constructor'), remedyFor(null)]).toEqual([undefined, undefined, undefined]);
});
