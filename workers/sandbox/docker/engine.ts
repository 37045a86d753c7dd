import Docker from 'dockerode';
import { settlesWithin } from '../../lib/clock.ts';
import { messageOf } from '../../lib/errors.ts';
import { formatDuration } from '../../lib/text.ts';
import { Fault } from '../../protocol/faults.ts';
import { socketOfContext } from './context.ts';

/** Starting a container takes a second or two, and far longer on a busy disk. */
const callDeadline = 60_000;

interface CallOptions {
  deadline?: number;
  signal?: AbortSignal;
}

/** The Docker engine that DOCKER_HOST or the current context names. Every call has a deadline and fails as a Fault. */
export class Engine {
  readonly #socketPath = socketOfContext();
  readonly #docker = new Docker(this.#socketPath ? { socketPath: this.#socketPath } : undefined);

  /** `action` completes "Docker could not …". `request` must hand its signal to dockerode. */
  async call<T>(
    action: string,
    request: (docker: Docker, abortSignal: AbortSignal) => Promise<T>,
    { deadline = callDeadline, signal }: CallOptions = {},
  ): Promise<T> {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    signal?.addEventListener('abort', abort);
    try {
      const answer = request(this.#docker, controller.signal);
      if (await settlesWithin(deadline, answer)) return await answer;
      abort();
      throw new Error(`it took longer than ${formatDuration(deadline)}`);
    } catch (error) {
      signal?.throwIfAborted();
      throw new Fault('sandbox', `Docker could not ${action}: ${messageOf(error).trim().replace(/\.$/, '')}.`);
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }
}

export function httpStatus(error: unknown): unknown {
  return error instanceof Error && 'statusCode' in error ? error.statusCode : undefined;
}

/** Whether the container or image that `request` is about exists. */
export async function found(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (httpStatus(error) === 404) return false;
    throw error;
  }
}
