import { StopRequest } from '../run/stop-request.ts';

/** Aborted when the user or the system says stop. A second signal ends the process, and the next command clears up. */
export function abortOnSignal(reason: Error): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort(reason));
  return stop.signal;
}

/** The same, as the request to stop a run. */
export function stopOnSignal(message: string): StopRequest {
  const stop = new StopRequest();
  abortOnSignal(new Error(message)).addEventListener('abort', () => stop.now({ reason: 'stopped', message }));
  return stop;
}
