import { execa } from 'execa';
import { Refusal } from '../../../workers/lib/errors.ts';
import { shellQuote } from '../../../workers/lib/shell.ts';
import { isOnPath } from '../on-path.ts';
import { configPath, type Job, must, outputPath, patiently, type Timer } from './timer.ts';

/** The command stands in a script, because some crons cut a line at 1,000 characters and PATH alone can be longer. */
export const cron: Timer = {
  isAvailable: async () => isOnPath('crontab'),
  paths: (name) => [scriptPath(name)],
  texts: (job) => [script(job)],
  byHand: (job) => `Add this line with \`crontab -e\`:\n${line(job)}`,
  enable: (job) => replaceLine(job.name, `${line(job)}\n`),
  disable: (name) => replaceLine(name, ''),
  notes: (name) => [`Its output: ${outputPath(name)}`, 'The machine must be awake.'],
};

function scriptPath(name: string): string {
  return configPath('nightjar', `${name}.sh`);
}

function script({ name, command, env }: Job): string {
  const variables = Object.entries(env).map(([key, value]) => `export ${key}=${shellQuote(value)}`);
  return `#!/bin/sh
${variables.join('\n')}
exec ${command.map(shellQuote).join(' ')} >>${shellQuote(outputPath(name))} 2>&1
`;
}

/** cron takes a bare % for a line break. */
function line({ name, at }: Job): string {
  const [hour, minute] = at.split(':').map(Number);
  return `${minute} ${hour} * * * /bin/sh ${shellQuote(scriptPath(name)).replaceAll('%', '\\%')} # ${name}`;
}

/** The user's other lines stay as they are, byte for byte. */
async function replaceLine(name: string, replacement: string): Promise<void> {
  const options = { ...patiently, encoding: 'latin1', stripFinalNewline: false, env: { LC_ALL: 'C' } } as const;
  const { failed, stdout, stderr, originalMessage } = await execa('crontab', ['-l'], options);
  // To take any other failure for an empty crontab would wipe the user's.
  if (failed && !/no crontab for|can't open .*No such file/.test(stderr)) {
    throw new Refusal(`Your crontab could not be read, so it stays as it is: ${stderr.trim() || originalMessage}`);
  }
  const lines = stdout.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const others = lines.filter((each) => !each.trimEnd().endsWith(` # ${name}`)).join('');
  const ended = others.replace(/[^\n]$/, '$&\n');
  await must('crontab', ['-'], Buffer.concat([Buffer.from(ended, 'latin1'), Buffer.from(replacement)]));
}
