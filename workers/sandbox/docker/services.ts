import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { awakeNow, settlesWithin } from '../../lib/clock.ts';
import { formatDuration } from '../../lib/text.ts';
import type { SandboxSpec, ServiceSpec } from '../../protocol/specs.ts';
import { ServiceFault } from '../backend.ts';
import type { Owner } from '../owner.ts';
import { shakeHands } from '../supervisor.ts';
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
 * One sandbox's services. They and its commands share the network of an idle container, the hub, and so one localhost.
 * The hub is plugged into `docker_network` for a command that is online, and unplugged for one that is not.
 */
export class Services {
  readonly #engine: Engine;
  readonly #owner: Owner;
  readonly #spec: SandboxSpec;
  readonly #image: string;
  #started: { hub: Container; services: Service[]; plugged: boolean } | undefined;

  constructor(engine: Engine, owner: Owner, spec: SandboxSpec, image: string) {
    this.#engine = engine;
    this.#owner = owner;
    this.#spec = spec;
    this.#image = image;
  }

  /** The network mode for the next command, once every service is ready. */
  async network(online: boolean, throwIfAborted: () => void): Promise<string> {
    const outside = this.#spec.network === 'none' ? 'none' : this.#spec.docker_network;
    if (!this.#started) {
      const container = (): Container => new Container(this.#engine, this.#owner);
      const specs = Object.entries(this.#spec.services ?? {});
      const services = specs.map(([name, spec]) => ({ ...spec, name, container: container(), answer: '' }));
      const hub = container();
      this.#started = { hub, services, plugged: true };
      try {
        await hub.start(containerOptions(this.#spec, this.#image, [], outside));
        for (const each of services) await each.container.start(serviceOptions(this.#spec, each, hub.network));
        for (const each of services) await untilReady(each, throwIfAborted);
      } catch (error) {
        await this.close();
        throw error;
      }
    }
    const started = this.#started;
    if (outside !== 'none' && started.plugged !== online) {
      await started.hub.setConnected(outside, online);
      started.plugged = online;
    }
    return started.hub.network;
  }

  /** A command that failed while a service was down says nothing about the work. */
  async confirm(): Promise<void> {
    for (const service of this.#started?.services ?? []) await confirmRunning(service);
  }

  async close(): Promise<void> {
    if (!this.#started) return;
    const { hub, services } = this.#started;
    this.#started = undefined;
    await Promise.allSettled([hub, ...services.map(({ container }) => container)].map((each) => each.discard()));
  }
}

async function untilReady(service: Service, throwIfAborted: () => void): Promise<void> {
  const due = awakeNow() + service.ready_time;
  const confirmPatience = async (): Promise<void> => {
    throwIfAborted();
    if (awakeNow() > due) throw await fault(service, `was not ready within ${formatDuration(service.ready_time)}`);
  };
  for (;;) {
    const asked = isReady(service);
    while (!(await settlesWithin(pause, asked))) await confirmPatience();
    // The engine refuses to run anything in a container that has ended, and the end is the better explanation.
    const passed = await asked.catch(() => false);
    await confirmRunning(service);
    if (passed) return;
    await asked;
    await confirmPatience();
    await sleep(pause);
  }
}

async function isReady(service: Service): Promise<boolean> {
  let answer = '';
  const { ended } = await service.container.exec({
    shell: [`${shakeHands}; ${service.ready}`],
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
