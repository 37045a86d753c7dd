import type { Command } from 'commander';

export const json = ['--json', 'print one JSON object'] as const;

/** Each command's module loads only when it runs, and its `main` returns the exit code. */
export function command<Options>(
  program: Command,
  usage: string,
  load: () => Promise<{ main(args: string[], options: Options): Promise<number> }>,
): Command {
  const added = program.command(usage);
  return added.action(async () => {
    try {
      process.exitCode = await (await load()).main(added.args, added.optsWithGlobals() as Options);
    } catch (error) {
      process.exitCode = (await import('../output.ts')).complain(error);
    }
  });
}
