// git's file names are bytes. A "raw" path holds one byte per character, so that any name survives a round trip.

export function rawPath(path: string): string {
  return Buffer.from(path).toString('latin1');
}

export function readablePath(raw: string): string {
  return Buffer.from(raw, 'latin1').toString();
}

export function onDisk(folder: string, raw: string): Buffer {
  return Buffer.from(`${rawPath(folder)}/${raw}`, 'latin1');
}

/** Input for a command that takes `-z --stdin`. */
export function zeroTerminated(raw: string[]): Buffer {
  return Buffer.from(raw.map((field) => `${field}\0`).join(''), 'latin1');
}

/** Outermost first. */
export function parents(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
