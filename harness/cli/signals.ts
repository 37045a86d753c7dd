/** Aborted when the user or the system says stop. A second signal ends the process, and the next command clears up. */
export function abortOnSignal(reason: Error): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort(reason));
  return stop.signal;
}
