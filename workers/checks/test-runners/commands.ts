// How test runners are called. A runner runs tests and nothing else, so its failure says nothing of other commands.

interface RunnerCommand {
  /** The program and its first arguments, as a pattern that both `grep -E` and JavaScript read. */
  starts: string;
  /** How it exits when tests have failed. Default: 1. */
  exits?: RegExp;
  /** Its own ways to be told to stop at a failure, beyond the usual words. */
  stops?: RegExp;
}

const word = '[^ ]*';
const script = String.raw`(\.[cm]?js)?`;

const runnerCommands: RunnerCommand[] = [
  { starts: `(node|tsx)( --?[^ ]+( [^- ]${word})?)* --test` },
  { starts: `(jest|vitest|tape|bun test)${script}` },
  { starts: `_?mocha${script}`, exits: /^\d+$/, stops: / -b\b/ },
  { starts: 'pytest' },
  { starts: String.raw`(unittest|(manage\.py|rails) test)`, stops: / -\w*f\b/ },
  { starts: 'go test' },
  { starts: 'cargo test', exits: /^101$/ },
  { starts: 'rspec' },
  { starts: 'phpunit', exits: /^[12]$/ },
  { starts: 'ctest', exits: /^8$/ },
  { starts: `mvnw?( -${word}| clean)* test( -${word})*$` },
  { starts: `gradlew?( ${word})* test`, stops: /^(?!.* --continue\b)/ },
  // A test file that is its own runner.
  {
    starts: String.raw`(node|python[0-9.]*|ruby)( -${word})* (${word}/)?(${word}[._](test|spec)|test_${word}|test|test/index)\.([cm]?js|py|rb)`,
    stops: / -f\b/,
  },
];

/** Programs that start one other program, and end as it does. */
const launchers = [
  `(node|php|ruby|python[0-9.]*|npx|bunx|nyc|c8|cross-env|(uv|poetry|coverage) run|bundle exec)${script}( -${word}| [A-Z_]+=${word})*`,
  'pnpm( exec)?',
  'yarn( run)?',
];

const patternOf = (starts: string): string => `^((${word}/)?(${launchers.join('|')}) )*(${word}/)?(${starts})( |$)`;

/** Fits the command line of any runner. */
export const runnerPattern = patternOf(runnerCommands.map(({ starts }) => starts).join('|'));

/** The programs on PATH with which such a command line can begin. */
export const runnerPrograms = `node npx pnpm yarn bun bunx python python3 pytest coverage uv poetry go cargo ruby bundle
  rspec php phpunit ctest mvn gradle sh bash`.split(/\s+/);

/** Where a runner that does not say so in its output can be told to stop at a failure. */
export const runnerSettingsFiles = '.mocharc* .rspec spec/*_helper.rb phpunit*.xml* vite*.config.* bunfig.toml';

const usualStops = /(?<!no-)\b(?:bail|fail[-_]?fast|stop-?on-?\w+)\b(?!["']?\s*[=:]\s*["']?(?:false|0))/i;

const tapLine = /^(?:(?:not )?ok\b|1\.\.\d|#| )/;

/** Whether this is how the runner ends when it has run all its tests and some have failed. */
export function endedAsUsual(
  { commandLine, settings, status }: { commandLine: string; settings: string; status: number },
  output: string,
): boolean {
  const runner = runnerCommands.find(({ starts }) => new RegExp(patternOf(starts)).test(commandLine));
  // A script that prints TAP itself may go on to other things.
  if (!runner) return status === 1 && tapLine.test(output.trimEnd().split('\n').at(-1) ?? '');
  const { exits = /^1$/, stops } = runner;
  return exits.test(String(status)) && !stops?.test(commandLine) && !usualStops.test(`${commandLine} ${settings}`);
}
