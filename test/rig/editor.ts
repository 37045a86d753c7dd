import { writeFileSync } from 'node:fs';
import type { Scratch } from './scratch.ts';

/** Makes a shell script the user's editor. Like `code --wait`, the setting is a command with an argument. */
export function editor(repo: Scratch, script: string): void {
  writeFileSync(`${repo.stage}/my editor`, repo.script(script));
  repo.env.EDITOR = `sh '${repo.stage}/my editor'`;
}
