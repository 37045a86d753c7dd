import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { shellQuote } from '../../../workers/lib/shell.ts';
import { isOnPath } from '../on-path.ts';
import { type Job, must, outputPath, patiently, type Timer } from './timer.ts';

const domain = `gui/${process.getuid?.()}`;

/** Seconds from SIGTERM to SIGKILL: time to keep the work and send the summary. */
const stopTime = 90;

export const launchd: Timer = {
  isAvailable: async () => isOnPath('launchctl'),
  paths: (name) => [plistPath(name)],
  texts: (job) => [plist(job)],
  byHand: ({ name }) => `launchctl bootstrap ${domain} ${shellQuote(plistPath(name))}`,
  async enable({ name }) {
    await unload(name);
    await must('launchctl', ['bootstrap', domain, plistPath(name)]);
  },
  disable: unload,
  notes: (name) => [`Its output: ${outputPath(name)}`, 'You must be logged in, and the machine awake.'],
};

async function unload(name: string): Promise<void> {
  const service = `${domain}/${name}`;
  const { failed } = await execa('launchctl', ['print', service], patiently);
  if (!failed) await must('launchctl', ['bootout', service]);
}

function plistPath(name: string): string {
  return join(homedir(), 'Library/LaunchAgents', `${name}.plist`);
}

function plist({ name, at, command, env }: Job): string {
  const [hour, minute] = at.split(':').map(Number);
  const variables = Object.entries(env).map(([key, value]) => `    <key>${key}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    ${string(word)}`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${variables.join('\n')}
  </dict>
  <key>StartCalendarInterval</key>
  <dict>
    <key>Hour</key><integer>${hour}</integer>
    <key>Minute</key><integer>${minute}</integer>
  </dict>
  <key>ExitTimeOut</key><integer>${stopTime}</integer>
  <key>StandardOutPath</key>${string(outputPath(name))}
  <key>StandardErrorPath</key>${string(outputPath(name))}
</dict>
</plist>
`;
}

function string(text: string): string {
  return `<string>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`;
}
