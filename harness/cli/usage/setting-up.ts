import { type Command, Option } from 'commander';
import { deadline } from '../options.ts';
import { command, json } from './command.ts';

export function declareSettingUp(program: Command): void {
  command(program, 'demo', () => import('../demo.ts')).description(
    'a whole night in a scratch repository, with no key and no server',
  );
  command(program, 'init', () => import('../init.ts')).description('write nightjar.yaml for this repository');
  command(program, 'doctor', () => import('../doctor.ts'))
    .description('try git, the sandbox, the agents and mail for real')
    .option('--send', 'also send a trial notice by mail and webhook')
    .option(...json);
  command(program, 'schedule', () => import('../schedule.ts'))
    .description('run every night')
    .option('--at <time>', 'start at this time of day', toTheMinute, '23:00')
    .option('--until <time>', 'stop at this time of day', toTheMinute, '07:00')
    .addOption(new Option('--kind <kind>', 'default: the first at hand').choices(['systemd', 'launchd', 'cron']))
    .option('--print', 'show what would be set up, and change nothing')
    .addOption(new Option('--remove', 'stop running every night').conflicts(['at', 'until', 'kind', 'print']));
}

/** As HH:MM. On a day in January, when no clock skips an hour. */
function toTheMinute(text: string): string {
  return deadline(text, undefined, new Date(2000, 0, 1))
    .toTimeString()
    .slice(0, 5);
}
