import { spawnSync } from 'node:child_process';
import { Refusal } from '../../workers/lib/errors.ts';

/** Said when a file comes back as it was. */
export const waitHint = 'If your editor returned before you saved, make it wait, as in EDITOR="code --wait".';

/** The user's editor, as a shell command. `otherwise` says how to do without one. */
export function findEditor(otherwise: string): string {
  const editor = process.env.VISUAL || process.env.EDITOR || (process.stdin.isTTY && 'vi');
  if (!editor) throw new Refusal(`There is no editor to open. Set $VISUAL or $EDITOR, or ${otherwise}.`);
  return editor;
}

/** Waits for the editor. If it fails, which is also how one cancels, returns a sentence that says so. */
export function edit(editor: string, files: string[]): string | undefined {
  // Ctrl-C is the editor's while it is open.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  const { status, signal, error } = spawnSync('/bin/sh', ['-c', `${editor} "$@"`, 'sh', ...files], {
    stdio: 'inherit',
  });
  process.off('SIGINT', ignore);
  return status === 0 ? undefined : `The editor (${editor}) ended with ${status ?? signal ?? error?.message}.`;
}
