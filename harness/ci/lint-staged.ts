import { posix } from 'node:path';
import type { ProjectFiles } from '../project/project-files.ts';
import { at, table, texts, yamlIn } from './config.ts';
import { overFiles, pathspecs } from './hook-files.ts';
import type { Script } from './steps.ts';

const configFiles = ['', '.json', '.yaml', '.yml'].map((ending) => `.lintstagedrc${ending}`);

/** None where the settings are a program. */
export async function lintStaged(files: ProjectFiles, folder: string): Promise<Script[]> {
  const read = async (name: string) => yamlIn(await files.read(posix.join(folder, name)));
  const own = configFiles.find((name) => files.has(posix.join(folder, name)));
  const config = own ? await read(own) : table(at(await read('package.json'), 'lint-staged'));
  const exec = files.has('.pnp.cjs') || files.has('.yarnrc.yml') ? 'yarn run' : 'npx';
  return Object.entries(config).flatMap(([glob, commands]) => {
    const over = overFiles({ globs: pathspecs(glob) });
    const wrap = (command: string): string =>
      over(/^(?:npx|npm|pnpm|yarn|node) /.test(command) ? command : `${exec} ${command}`);
    return texts(commands).flatMap((text) => (text === 'git add' ? [] : { text, folder, wrap }));
  });
}
