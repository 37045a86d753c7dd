import { mkdirSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../workers/lib/errors.ts';
import { redactorOfVariables } from '../../workers/lib/redact.ts';
import { markedHtml } from '../../workers/lib/tool-markers.ts';
import type { Reason } from '../../workers/protocol/outcomes.ts';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import { alertEmail } from '../report/email/alert-email.ts';
import type { RenderedEmail } from '../report/email/render.ts';
import { pingHeartbeat } from './http.ts';
import { describeDelivery, Outbox } from './outbox.ts';

/** All that a run tells the user who is not watching. None of it can hold the run up or make it fail. */
export class Notifier {
  readonly #project: Project;
  readonly #run: string;
  readonly #outbox: Outbox;
  readonly #say: (line: string) => void;
  #started: Promise<unknown> = Promise.resolve();

  constructor(project: Project, run: string, say: (line: string) => void) {
    this.#project = project;
    this.#run = run;
    this.#outbox = new Outbox(project.logs, project.settings.notify);
    this.#say = say;
  }

  /** Also sends what earlier runs could not. */
  begin(): void {
    this.#started = Promise.all([this.#ping('start'), this.#flush()]);
  }

  /** `scope` is what the fault holds up, as in "agent sonnet". */
  alert(scope: string, { reason, detail, excerpt }: { reason: Reason; detail: string; excerpt?: string }): void {
    const { root, settings } = this.#project;
    const redact = redactorOfVariables(settings.secrets);
    const title = `the ${scope} needs you (${reason})`;
    this.#outbox.post(
      `${this.#run} ${scope} ${reason}`,
      alertEmail({ root, title, reason, detail, excerpt: excerpt && redact(excerpt) }),
    );
    void this.#flush();
  }

  /** From here on the summary is on the disk, and will be sent even if this run dies. */
  postSummary(notice: RenderedEmail): void {
    this.#outbox.post(this.#run, notice);
    try {
      this.#say(`The summary is in ${saveSummary(this.#project.logs, this.#run, notice).html}`);
    } catch (error) {
      this.#say(`The summary could not be saved: ${messageOf(error)}`);
    }
  }

  /** The monitor hears `done` only from a run that ended well and sent its summary. */
  async end(well: boolean): Promise<void> {
    await this.#started;
    const reported = await this.#flush();
    await this.#ping(well && reported ? 'done' : 'fail');
  }

  async #flush(): Promise<boolean> {
    const deliveries = await this.#outbox.flush();
    for (const line of new Set(deliveries.map(describeDelivery))) this.#say(line);
    return deliveries.every(({ sent }) => sent);
  }

  async #ping(signal: 'start' | 'done' | 'fail'): Promise<void> {
    const { heartbeat } = this.#project.settings.notify;
    const problem = heartbeat && (await pingHeartbeat(heartbeat, signal));
    if (problem) this.#say(problem);
  }
}

/** Returns the paths of the two files. */
export function saveSummary(logs: Logs, runId: string, notice: RenderedEmail): { text: string; html: string } {
  const paths = { text: logs.path('summaries', `${runId}.txt`), html: logs.path('summaries', `${runId}.html`) };
  mkdirSync(logs.path('summaries'), { recursive: true });
  writeFileSync(paths.text, notice.text);
  writeFileSync(paths.html, markedHtml(notice.html));
  return paths;
}
