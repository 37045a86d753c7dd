// What follows for the user from the commands that were chosen.
import type { Project } from '../../project/project.ts';
import { counted } from '../../report/format.ts';
import { keyLines } from '../../report/key-lines.ts';
import { sandboxCauses } from '../../report/sandbox-causes.ts';
import type { Chosen } from './choose.ts';
import { inFolder, inTurn } from './plan.ts';

/** How a task would run one test of the main project. */
export function exampleTest({ projects: [main], builds }: Chosen): string {
  if (!main?.project) return './test-slugify.sh';
  return inTurn([...builds, inFolder(main.project.folder, main.project.commands.test)]);
}

export function guessNotes({ projects, suite, untried }: Chosen): string[] {
  if (suite.length === 0) return ['Set `suite` and `setup` in nightjar.yaml. No committed file says what they are.'];
  const [main] = projects;
  const isGuess = main?.project?.commands.guessed && main.tests.length === 0 && untried.length > 0;
  return [
    ...projects.flatMap(({ project }) => project?.commands.notes ?? []),
    ...(isGuess ? [`No tests were found, so check that \`suite\` is right: ${inTurn(suite)}`] : []),
  ];
}

export async function failureNotes(project: Project, { failing, knownFailures }: Chosen): Promise<string[]> {
  const { branch } = project;
  const notes: string[] = [];
  for (const { key, text, why, line, excerpt } of failing) {
    const quoted = (lines?: string | null): string => (lines ? `\n${lines.replace(/^/gm, '| ')}` : '');
    if (key === 'lint') {
      notes.push(
        `\`${text}\` is red on ${branch}. It is in \`lint\`, and holds nobody up until it passes.${quoted(line)}`,
      );
      continue;
    }
    const shown = keyLines(excerpt) ?? '';
    const output = quoted(!line || shown.includes(line.replace(/…$/, '')) ? shown : `${line}\n${shown}`);
    const causes = line ? `\n${await sandboxCauses(project, `${line}\n${excerpt}`)}` : '';
    notes.unshift(`No task can land until \`${key}\` works on ${branch}. \`${text}\` fails: ${why}.${output}${causes}`);
  }
  if (knownFailures.length > 0)
    notes.push(
      `Look over \`known_failures\`: ${counted(knownFailures.length, 'test')} failed on ${branch} in the sandbox, and may go on failing.`,
    );
  return notes;
}
