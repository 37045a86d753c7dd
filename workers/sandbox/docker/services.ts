import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { awakeNow, settlesWithin } from '../../lib/clock.ts';
import { formatDuration } from '../../lib/text.ts';
import type { SandboxSpec, ServiceSpec } from '../../protocol/specs.ts';
import { ServiceFault } from '../backend.ts';
import type { SandboxState } from '../owner.ts';
import { sendHandshake } from '../supervisor.ts';
import { Container } from './container.ts';
import type { Engine } from './engine.ts';
import { containerOptions, serviceOptions } from './options.ts';

/** Between two tries of `ready`, and between two looks at the clock while one runs. */
const pause = 200;
/** How much of a service's output, and of `ready`'s, a fault quotes. */
const linesShown = 20;
const charactersShown = 2000;

interface Service extends ServiceSpec {
  name: string;
  container: Container;
  /** What `ready` printed when it last printed anything. */
  answer: string;
}

/**
 * One sandbox's services. They and its commands share the network of an idle container, `networkHolder`, and so one localhost.
 * That is connected to `docker_network` for a command that is online, and disconnected for one that is not.
 */
export class Services {
  readonly #engine: Engine;
  readonly #state: SandboxState;
  readonly #spec: SandboxSpec;
  readonly #image: string;
  #started: { networkHolder: Container; services: Service[]; connected: boolean } | undefined;

  constructor(engine: Engine, state: SandboxState, spec: SandboxSpec, image: string) {
    this.#engine = engine;
    this.#state = state;
    this.#spec = spec;
    this.#image = image;
  }

  /** The network mode for the next command, once every service is ready. */
  async network(online: boolean, throwIfAborted: () => void): Promise<string> {
    const outside = /^(none|allowlist)$/.test(this.#spec.network) ? 'none' : this.#spec.docker_network;
    if (!this.#started) {
      const container = (): Container => new Container(this.#engine, this.#state);
      const specs = Object.entries(this.#spec.services ?? {});
      const services = specs.map(([name, spec]) => ({ ...spec, name, container: container(), answer: '' }));
      const networkHolder = container();
      this.#started = { networkHolder, services, connected: true };
      try {
        await networkHolder.start(containerOptions(this.#spec, this.#image, [], outside));
        for (const each of services)
          await each.container.start(serviceOptions(this.#spec, each, networkHolder.network));
        for (const each of services) await untilReady(each, throwIfAborted);
      } catch (error) {
        await this.close();
        throw error;
      }
    }
    const started = this.#started;
    if (outside !== 'none' && started.connected !== online) {
      await started.networkHolder.setConnected(outside, online);
      started.connected = online;
    }
    return started.networkHolder.network;
  }

  /** A command that failed while a service was down says nothing about the work. */
  async confirm(): Promise<void> {
    for (const service of this.#started?.services ?? []) await confirmRunning(service);
  }

  async close(): Promise<void> {
    if (!this.#started) return;
    const { networkHolder, services } = this.#started;
    this.#started = undefined;
    await Promise.allSettled(
      [networkHolder, ...services.map(({ container }) => container)].map((each) => each.discard()),
    );
  }
}

async function untilReady(service: Service, throwIfAborted: () => void): Promise<void> {
  const due = awakeNow() + service.ready_time;
  const throwIfOverdue = async (): Promise<void> => {
    throwIfAborted();
    if (awakeNow() > due) throw await fault(service, `was not ready within ${formatDuration(service.ready_time)}`);
  };
  for (;;) {
    const asked = isReady(service);
    while (!(await settlesWithin(pause, asked))) await throwIfOverdue();
    // The engine refuses to run anything in a container that has ended, and the end is the better explanation.
    const passed = await asked.catch(() => false);
    await confirmRunning(service);
    if (passed) return;
    await asked;
    await throwIfOverdue();
    await sleep(pause);
  }
}

async function isReady(service: Service): Promise<boolean> {
  let answer = '';
  const { ended } = await service.container.exec({
    shell: [`${sendHandshake}; ${service.ready}`],
    onOutput: (_stream, chunk) => {
      answer = (answer + chunk).slice(-charactersShown);
      service.answer = answer || service.answer;
    },
  });
  const { status, handshake } = await ended;
  handshake.confirm(`The service ${service.name}, whose image needs /bin/sh for \`ready\`,`);
  return status === 0;
}

async function confirmRunning(service: Service): Promise<void> {
  const code = await service.container.exitCode();
  if (code !== undefined) throw await fault(service, `ended with ${code}`);
}

async function fault({ name, container, answer }: Service, what: string): Promise<ServiceFault> {
  const printed = stripVTControlCharacters(await container.lastLines(linesShown)).replaceAll('\r', '');
  const output = [printed.slice(-charactersShown).trim(), answer && `ready: ${answer.trim()}`];
  return new ServiceFault(`The service ${name} ${what}.`, output.filter(Boolean).join('\n'));
}
