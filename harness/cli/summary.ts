import { Refusal } from '../../workers/lib/errors.ts';
import { describeDelivery, Outbox } from '../notify/outbox.ts';
import { morningEmail } from '../report/email/summary-email.ts';
import { summarize } from '../report/summary.ts';
import type { Options } from './options.ts';
import { print, printJson, warn } from './output.ts';
import { readProject } from './read-project.ts';

export async function main(_args: string[], options: Options & { send?: boolean }): Promise<number> {
  const { project, statuses } = await readProject(options.C, options.send ? 'required' : 'optional');
  const { root, logs, settings } = project;
  if (options.send && !settings.notify.email && !settings.notify.webhook) {
    throw new Refusal('There is nowhere to send the summary. Set notify.email or notify.webhook in nightjar.yaml.');
  }
  const now = Date.now();
  if (options.json) printJson(summarize({ root, suite: settings.suite, logs, statuses, now }));
  if (options.json && !options.send) return 0;
  const email = await morningEmail(project, statuses);
  if (!options.json) print(email.text.trimEnd());
  if (!options.send) return 0;

  const outbox = new Outbox(logs, settings.notify);
  outbox.post(`summary ${new Date(now).toISOString()}`, email);
  const deliveries = await outbox.flush();
  for (const line of new Set(deliveries.map(describeDelivery))) warn(line);
  return deliveries.every(({ sent }) => sent) ? 0 : 1;
}
