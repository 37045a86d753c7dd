import { execa } from 'execa';
import { reachedAt } from '../options.ts';
import { configPath, type Job, must, patiently, type Timer } from './timer.ts';

export const systemd: Timer = {
  // Containers and WSL often have the program, but no user's manager behind it.
  isAvailable: async () => !(await execa('systemctl', ['--user', 'show-environment'], patiently)).failed,
  paths: (name) => [configPath('systemd/user', `${name}.timer`), configPath('systemd/user', `${name}.service`)],
  texts: (job) => [timerUnit(job), serviceUnit(job)],
  byHand: ({ name }) => `systemctl --user daemon-reload && systemctl --user enable --now ${name}.timer`,
  async enable({ name }) {
    await must('systemctl', ['--user', 'daemon-reload']);
    await must('systemctl', ['--user', 'enable', '--now', `${name}.timer`]);
  },
  disable: (name) => must('systemctl', ['--user', 'disable', '--now', `${name}.timer`]),
  notes: (name) => [
    `Its output: journalctl --user -u ${name}`,
    'For it to start while you are logged out, run `loginctl enable-linger` once.',
  ],
};

/** With no `Persistent`: a night for which the machine was off must not be made up in the daytime. */
function timerUnit({ name, at }: Job): string {
  return `[Unit]
Description=Start ${name} every night

[Timer]
${[`*-*-* ${at}:00`, ...inPlaceOfSkipped(at)].map((time) => `OnCalendar=${time}`).join('\n')}

[Install]
WantedBy=timers.target
`;
}

const daysAhead = 3660;

/** systemd passes over a day on which daylight saving skips the time, so each such day gets a start of its own. */
function inPlaceOfSkipped(at: string): string[] {
  const now = new Date();
  const starts = Array.from({ length: daysAhead }, (_, days) => reachedAt(at, now, days));
  const [hour, minute] = at.split(':').map(Number);
  return starts
    .filter((start) => start.getHours() !== hour || start.getMinutes() !== minute)
    .map((start) => start.toLocaleString('sv-SE'));
}

/** The colon keeps `$` as it is. With `KillMode=mixed`, nightjar ends its agents itself and keeps their work. */
function serviceUnit({ name, command, env }: Job): string {
  const variables = Object.entries(env).map(([key, value]) => `Environment=${word(`${key}=${value}`)}`);
  return `[Unit]
Description=A night of ${name}

[Service]
Type=exec
${variables.join('\n')}
ExecStart=:${command.map(word).join(' ')}
KillMode=mixed
`;
}

function word(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}
