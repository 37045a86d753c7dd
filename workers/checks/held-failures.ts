// A red test keeps the commands after it from running, and hides their exit codes. So a suite with known failures calls
// its runners through a wrapper, which records a failure and exits with 0. The suite then goes on as it would with no
// red test, through `&&`, `set -e`, make and workspaces alike, and must itself exit with 0. A runner that the wrapper
// does not meet fails the suite as it always would.
import { shellQuote } from '../lib/shell.ts';
import { runnerPattern, runnerPrograms, runnerSettingsFiles } from './test-runners/commands.ts';

const folder = '"$HOME/.nightjar-runners"';
const heldNote = '[nightjar] the suite goes on past this runner';
const scriptShells = ['npm_config_script_shell', 'pnpm_config_script_shell', 'YARN_SCRIPT_SHELL'];

/** Takes a program and its arguments. A script of the project's that prints TAP itself counts as a runner. */
const wrapper = String.raw`#!/bin/sh
here=$(dirname "$0")
PATH=$(IFS=:; set -f; kept= between=; for each in $PATH; do [ "$each" = "$here/bin" ] || kept=$kept$between$each between=:; done; echo "$kept")
[ -z "$NIGHTJAR_IN_RUNNER" ] || exec "$@"
line=$(printf %s "$*" | tr '\n' ' ')
scripts() {
  [ "$2" != -c ] || printf '%s\n' "$3"
  for file in "$1" "$2"; do case $file in /* | *node_modules/*) ;; *) [ ! -f "$file" ] || cat "./$file" ;; esac; done
}
if ! printf '%s\n' "$line" | grep -qE ${shellQuote(runnerPattern)} && ! scripts "$@" | grep -a 'not ok' | grep -aqv grep; then
  # Only shells keep the wrappers. A version manager would find them again, in a loop.
  case $1 in sh | bash | bun | */*) program=$(command -v "$1") && shift && PATH=$here/bin:$PATH exec "$program" "$@" ;; esac
  exec "$@"
fi
unset ${scriptShells.join(' ')}
output=$(mktemp "$here/XXXXXX") || exec "$@"
NIGHTJAR_IN_RUNNER=1 "$@" > "$output" 2>&1
status=$?
cat "$output"
[ $status != 0 ] || exec rm "$output"
settings=$({ grep -hsvE '^ *(#|//)' ${runnerSettingsFiles}; grep -s '"bail": *t' package.json; } | grep -iE 'bail|fast|stop' | tr '\n' ' ')
printf '%s\t%s\t%s\t%s\n' "$(basename "$output")" $status "$(printf %s "$line" | tr '\t' ' ')" "$settings" > "$output.held" || exit $status
echo ${shellQuote(heldNote)}
`;

const quoted = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.`;
/** PATH does not lead to a program that is called by its path, or after a virtual environment was activated. */
const programCall = new RegExp(
  String.raw`${quoted}|(?<=(?:^|&&|\|\||[;\n])[ \t]*)(?=([\w~$./-]*/[\w.-]+|python3?|pytest)(?:\s|$))`,
  'gs',
);

/** Runs `suite` with its runners wrapped. */
export function holdingFailures(suite: string): string {
  const wrapped = /<<|\bcase\s/.test(suite)
    ? suite
    : suite.replace(programCall, (text, program) => (program ? '"$NIGHTJAR_RUNNERS/run" ' : text));
  return `export NIGHTJAR_RUNNERS=${folder}
rm -rf ${folder} && mkdir -p ${folder}/bin && printf %s ${shellQuote(wrapper)} > ${folder}/run || exit
for program in ${runnerPrograms.join(' ')}; do
  command -v $program > /dev/null && printf '#!/bin/sh\\nexec "%s/run" %s "$@"\\n' ${folder} $program > ${folder}/bin/$program
done
chmod +x ${folder}/run ${folder}/bin/*
grep -qs script-shell .npmrc .yarnrc || export ${scriptShells.map((name) => `${name}=${folder}/bin/sh`).join(' ')}
exec ${folder}/run sh -c ${shellQuote(wrapped)}`;
}

/** A runner that failed. */
export interface HeldFailure {
  status: number;
  commandLine: string;
  /** The lines of its settings that may make it stop early. */
  settings: string;
  /** A script that prints what it printed. */
  replay: string;
}

/** A script whose output `heldFailuresIn` reads. It fails if the records are gone. */
export const listHeldFailures = `cd ${folder} && test -e run && find . -name '*.held' -exec cat {} +`;

/** A script that prints the output of the runners that never ended. */
export const printUnfinished = `for file in ${folder}/??????; do [ -e "$file.held" ] || cat "$file" 2> /dev/null; done`;

export function heldFailuresIn(list: string): HeldFailure[] {
  return list
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [file = '', status, commandLine = '', ...settings] = line.split('\t');
      const replay = `cat ${folder}/${shellQuote(file)}`;
      return { status: Number(status), commandLine, settings: settings.join(' '), replay };
    });
}

/** What the suite printed after its last failed runner, which is where any other failure shows. */
export function afterHeldFailures(output: string): string {
  return output.split(heldNote).at(-1) ?? output;
}
