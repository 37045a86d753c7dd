import type { Settings } from './settings.ts';

/** How each package manager is told to leave the lock file alone, and how it is told to update it. */
const unfrozen: [RegExp, string][] = [
  [/\bnpm ci\b/g, 'npm install'],
  [/(\bpnpm\b[^&|;\n]*) --frozen-lockfile(?![=\w-])/g, '$1 --no-frozen-lockfile'],
  [/(\b(?:yarn|bun)\b[^&|;\n]*) --(?:frozen-lockfile|immutable)(?![=\w-])/g, '$1'],
  [/(\b(?:uv sync|cargo fetch)\b[^&|;\n]*) --(?:locked|frozen)(?![=\w-])/g, '$1'],
  [/\bpoetry (install|sync)\b/g, 'poetry lock && poetry $1'],
  [/\bgo mod download\b/g, 'go mod tidy'],
  [/(?<=(?:^|[&|;(\n]) *(?:\.\/gradlew|gradle)) /g, ' --write-locks dependencies '],
];

/** The setting, or else `setup` without what freezes the lock file. */
export function lockfileCommand({
  update_lockfile,
  setup,
}: Pick<Settings, 'update_lockfile' | 'setup'>): string | undefined {
  if (update_lockfile !== undefined || setup === undefined) return update_lockfile;
  return unfrozen.reduce((text, [frozen, updating]) => text.replace(frozen, updating), setup);
}
