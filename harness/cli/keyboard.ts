// Keys and lines from the terminal. It is in raw mode only while one is awaited, so no way out can leave it so.
import { createInterface } from 'node:readline';

/** Ctrl-C was pressed, or the terminal has gone. */
export class Interrupted extends Error {}

/** In milliseconds. Input that follows other input this closely was pasted, or typed ahead. */
const pause = 50;

/**
 * Waits for one of `keys`. What was typed before the prompt is dropped, and so is pasted text: a stray letter must not
 * approve something that nobody has seen.
 */
export function readKey<Key extends string>(prompt: string, keys: readonly Key[]): Promise<Key> {
  const { stdin, stdout } = process;
  return new Promise<Key>((resolve, reject) => {
    let isAsked = false;
    const quiet = setTimeout(() => {
      // Input that was waiting is read between the timers and this.
      setImmediate(() => {
        if (!isAsked) stdout.write(prompt);
        isAsked = true;
      });
    }, pause);
    const end = (key?: Key): void => {
      isAsked = true;
      clearTimeout(quiet);
      stdin.off('data', onData).off('end', end).off('error', onError).pause().setRawMode(false);
      stdout.write(`${key ?? ''}\n`);
      if (key) resolve(key);
      else reject(new Interrupted());
    };
    const onError = (): void => end();
    const onData = (data: Buffer | string): void => {
      const typed = data.toString();
      const key = keys.find((each) => each === typed.replace(/[\r\n]+$/, ''));
      if (typed.includes('\x03') || typed === '\x04') end();
      else if (!isAsked) quiet.refresh();
      else if (key) end(key);
    };
    stdin.setRawMode(true).on('data', onData).on('end', end).on('error', onError).resume();
  });
}

/** One line, with the usual editing keys. Several lines that are pasted at once are all taken. */
export function readText(prompt: string): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stdout, prompt, historySize: 0 });
  return new Promise((resolve, reject) => {
    const lines: string[] = [];
    let quiet: NodeJS.Timeout | undefined;
    const waitForMore = (): void => {
      clearTimeout(quiet);
      // A paste that does not end in a new line leaves its last one to be finished.
      quiet = setTimeout(() => reader.line === '' && reader.close(), pause);
    };
    reader.on('line', (line) => {
      lines.push(line);
      waitForMore();
    });
    reader.on('SIGINT', () => {
      reject(new Interrupted());
      process.stdout.write('\n');
      reader.close();
    });
    reader.on('close', () => resolve(lines.join('\n')));
    reader.prompt();
  });
}
