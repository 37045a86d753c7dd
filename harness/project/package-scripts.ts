// Reads the commands of package.json's scripts by rule of thumb. Nothing here runs one.
import { z } from 'zod';
import { parseJson } from '../../workers/lib/json.ts';

export type Scripts = Record<string, string>;

const manifestSchema = z.object({ scripts: z.record(z.string(), z.string()) });

export function scriptsIn(manifest: string): Scripts {
  return manifestSchema.safeParse(parseJson(manifest)).data?.scripts ?? {};
}

const scriptCall =
  /^(?:(?:npm|pnpm|yarn|bun) run(?:-script)?|npm(?= test\b)|pnpm|yarn)(?: -s| --silent)? ([\w:.-]+)(?: --)?(.*)$/;

/** The simple commands of a script, with those of the scripts that it calls in their place. */
export function commandsIn(script: string, scripts: Scripts, callers: string[] = []): string[] {
  const commands = script.match(/(?:"[^"]*"|'[^']*'|(?<=>)&|[^;&|\n])+/g) ?? [];
  return commands.flatMap((text) => {
    const [, name = '', more = ''] = scriptCall.exec(text.trim()) ?? [];
    const called = Object.hasOwn(scripts, name) && !callers.includes(name) ? scripts[name] : undefined;
    return called ? commandsIn(`${called}${more}`, scripts, [...callers, name]) : text.trim() || [];
  });
}

export const watchFlag =
  /\s--watch(?:All|-all|-path=\S+)?(?:=true)?(?=\s|$)|(?<=\bvitest)\s(?:watch|dev)\b|(?<=\b(?:mocha|vitest|ava|tsc)\b.*)\s-w(?=\s|$)/g;
const watchProgram = /^(?:npx )?(?:nodemon|ptw|pytest-watch|cargo[ -]watch|watchexec)\b/;
const runsOnce = /\s--(?:watch(?:All)?=false|no-watch|run)(?=\s|$)/;

/** The command in a script that waits for files to change, and so never ends. */
export function watcherIn(script: string, scripts: Scripts): string | undefined {
  return commandsIn(script, scripts).find(
    (command) => (command.search(watchFlag) >= 0 || watchProgram.test(command)) && !runsOnce.test(command),
  );
}
