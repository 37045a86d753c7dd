// A test file is a unit test unless it imports a way to start a process, itself or through files in test/ and scripts/.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

const startProcesses = [
  'node:child_process',
  'execa',
  'workers/git/git.ts',
  'workers/git/stores.ts',
  'workers/sandbox/open.ts',
];

function startsProcess(module: string, seen = new Set<string>()): boolean {
  if (startProcesses.includes(module)) return true;
  if (!/^(test|scripts)\//.test(module) || seen.has(module) || !existsSync(join(root, module))) return false;
  seen.add(module);
  const imports = readFileSync(join(root, module), 'utf8').matchAll(
    /^(?:import|export) (?!type )[^;']*from '(.+)';$/gm,
  );
  return [...imports].some(([, name]) =>
    startsProcess(name.startsWith('.') ? join(dirname(module), name) : name, seen),
  );
}

export function unitTests(): string[] {
  return readdirSync(join(root, 'test'), { recursive: true, encoding: 'utf8' })
    .map((path) => join('test', path))
    .filter((path) => path.endsWith('.test.ts') && !startsProcess(path));
}
