import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';

/** The folders of PATH that mean the same wherever a program starts. */
export function pathFolders(): string[] {
  return [...new Set(process.env.PATH?.split(':').filter(isAbsolute))];
}

export function isOnPath(program: string): boolean {
  return pathFolders().some((folder) => {
    try {
      const file = statSync(join(folder, program));
      return file.isFile() && (file.mode & 0o111) !== 0;
    } catch {
      return false;
    }
  });
}
