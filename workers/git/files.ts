// git leaves out the files and folders that would be empty, and so do the stores.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

export function readLines(path: string): string[] {
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
