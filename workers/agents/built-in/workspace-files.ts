import { isUtf8 } from 'node:buffer';
import { readFile, readlink, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Exit } from '../../sandbox/sandbox.ts';
import type { AgentContext } from '../agent.ts';

/** As many links as Linux follows. */
const maxLinks = 40;
/** A larger file is data, and the shell is the tool for it. */
const maxBytes = 4_000_000;

/** A path inside the workspace with no link in it, relative to the root. */
export interface FileLocation {
  path: string;
  kind: 'file' | 'folder' | 'missing' | 'special';
  size: number;
}

/**
 * The agent's files. Tools read and write them inside the sandbox. Paths are looked at on the host, which is safe
 * from races because nothing is left running in the sandbox between commands.
 */
export class WorkspaceFiles {
  readonly #context: AgentContext;

  constructor(context: AgentContext) {
    this.#context = context;
  }

  /** Follows links as the sandbox would see them. Undefined when the path leads out of the workspace. */
  async locate(path: string): Promise<FileLocation | undefined> {
    const { hostWorkspace, sandbox } = this.#context;
    const walked: string[] = [];
    const ahead: string[] = [];
    const enter = (target: string): boolean => {
      const absolute = target.startsWith('/');
      if (absolute && !`${target}/`.startsWith(`${sandbox.workspace}/`)) return false;
      if (absolute) walked.length = 0;
      const steps = target.slice(absolute ? sandbox.workspace.length : 0).split('/');
      ahead.unshift(...steps.filter((step) => step !== '' && step !== '.'));
      return true;
    };

    if (!enter(path)) return undefined;
    let links = 0;
    for (let step = ahead.shift(); step !== undefined; step = ahead.shift()) {
      if (step === '..') {
        if (walked.pop() === undefined) return undefined;
        continue;
      }
      const target = await readlink(join(hostWorkspace, ...walked, step)).catch(() => undefined);
      if (target === undefined) walked.push(step);
      else if (++links > maxLinks || !enter(target)) return undefined;
    }
    const found = await stat(join(hostWorkspace, ...walked)).catch(() => undefined);
    const kind = found?.isFile() ? 'file' : found?.isDirectory() ? 'folder' : found ? 'special' : 'missing';
    return { path: walked.join('/') || '.', kind, size: found?.size ?? 0 };
  }

  /** A text file's content, or a sentence on why there is none. */
  async read({ path, kind, size }: FileLocation): Promise<{ text: string } | { problem: string }> {
    if (kind === 'missing') return { problem: `There is no file ${path}.` };
    if (kind !== 'file') return { problem: `${path} is not a regular file.` };
    if (size > maxBytes) return { problem: `${path} has ${size} bytes, too many for this tool.` };
    const { exit, stdout } = await this.run('cat "./$FILE"', { FILE: path });
    if (exit.status !== 0) return { problem: `${path} could not be read: ${exit.output.trim()}` };
    // Text that does not survive decoding would be damaged by an edit.
    return isText(stdout) ? { text: stdout.toString() } : { problem: `${path} is not UTF-8 text.` };
  }

  /** Writes in place, which keeps the file's mode. Resolves to a sentence if it could not. */
  async write({ path, kind }: FileLocation, text: string): Promise<string | undefined> {
    if (kind !== 'file' && kind !== 'missing') return `${path} is not a regular file.`;
    const { exit } = await this.run('mkdir -p "$(dirname "./$FILE")" && cat > "./$FILE"', { FILE: path }, text);
    return exit.status === 0 ? undefined : `${path} could not be written: ${exit.output.trim()}`;
  }

  /** Reads on the host, for when there are too many files for a command each. Never through a link. */
  async readOnHost(path: string): Promise<string | undefined> {
    const location = await this.locate(path);
    if (location?.path !== path || location.kind !== 'file' || location.size > maxBytes) return undefined;
    const bytes = await readFile(join(this.#context.hostWorkspace, path)).catch(() => undefined);
    return bytes && isText(bytes) ? bytes.toString() : undefined;
  }

  /** Runs one of the tools' own scripts. What the model wrote reaches it only in `env` and `input`. */
  async run(script: string, env: Record<string, string>, input?: string): Promise<{ exit: Exit; stdout: Buffer }> {
    const { sandbox, limits, signal } = this.#context;
    const chunks: Buffer[] = [];
    const onStdout = (chunk: Buffer): void => void chunks.push(chunk);
    const exit = await sandbox.run({ script, env, input, timeLimit: limits.check_time, signal, onStdout });
    return { exit, stdout: Buffer.concat(chunks) };
  }
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}
