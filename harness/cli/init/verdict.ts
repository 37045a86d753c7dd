// What came of trying a command. One that cannot run is told from one that finds fault by its output.
import { failingLines } from '../../../workers/checks/failing-lines.ts';
import { ranNothing } from '../../../workers/checks/reports/lost-tests.ts';
import { oneLine, plainText } from '../../../workers/lib/text.ts';
import type { TestReport } from '../../../workers/protocol/test-report.ts';

export type Key = 'setup' | 'suite' | 'lint' | 'format';

interface Failure {
  /** Follows "since". */
  why: string;
  /** The one that says most. */
  line: string;
  excerpt: string;
}

export type Verdict =
  | { kind: 'passed'; passed?: number; rewrote?: number }
  | { kind: 'untried'; why: string }
  /** It ran, and found fault. `tests` are those that failed, if that is all that went wrong. */
  | ({ kind: 'red'; tests?: string[]; passed?: number } & Failure)
  | ({ kind: 'unfit'; lacks?: Lack; name?: string } & Failure);

type Lack = 'program' | 'package' | 'network';

export interface Ended {
  status: number;
  output: string;
  report?: TestReport;
  failedTests?: string[];
  /** How many committed files it changed. */
  rewrote?: number;
}

/** The first that matches a line is the cause. A pattern may capture the name of what is lacking. */
const causes: [RegExp, why: string, Lack?][] = [
  [
    /Cypress (?:binary|executable|failed)|browserType\.launch|playwright install|No binary for Chrome|Could not find Chrome|Missing X server|\bXvfb\b/i,
    'it needs a browser',
  ],
  [/The gateway blocked/, 'the gateway blocked a host', 'network'],
  [/\b50[234] (?:Bad Gateway|Service Unavailable|Gateway Time)/i, 'a download failed', 'network'],
  [/Cannot connect to the Docker daemon|valid Docker environment|docker: (?:command )?not found/, 'it needs Docker'],
  [/(?:^|: )([\w.+-]+): (?:command )?not found$/, 'it lacks a program', 'program'],
  [/^(?:make(?:\[\d+\])?|env|xargs): ['‘]?([\w.+-]+)['’]?: No such file/, 'it lacks a program', 'program'],
  [
    /(?:Failed to spawn: `|[Cc]ommand not found: |Command "(?=\S+ not found))([\w.+-]+)/,
    'it lacks a program',
    'program',
  ],
  [/no such (?:sub)?command: `([\w-]+)|'([\w-]+)' is not installed for the toolchain/, 'it lacks a program', 'program'],
  [/No module named '?(\w+)/, 'it lacks a package', 'package'],
  [/unrecognized arguments: --|\[import-(?:not-found|untyped)\]|reportMissingImports/, 'it lacks a package', 'package'],
  [
    /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOTCACHED|[Nn]etwork is unreachable|name resolution|Could not resolve host|dial tcp|dns error|UnknownHostException|offline mode|--offline was specified|network was disabled|Could not fetch|unable to access 'http/,
    'it needs the network',
    'network',
  ],
  [/Missing script|ERR_PNPM_NO_SCRIPT|No rule to make target|Task '.*' not found/, 'the project has no such script'],
  [
    /requires go >=|requires rustc|requires a different Python|Unsupported engine|EBADENGINE.*error|engine "node" is incompatible|toolchain '.*' is not installed|only accepted on the nightly|release version \d+ not supported|invalid (?:target|source) release|Cannot find a Java installation|UnsupportedClassVersionError|No interpreter found|Go language version/,
    'it needs another version of its toolchain',
  ],
  [/Cannot find (?:module|package) '[^']+'(?! or its)|ERR_MODULE_NOT_FOUND/, 'it lacks a module'],
  [/unknown (?:flag|option|command)|unexpected argument|unrecognized (?:option|argument)/i, 'its tool refuses it'],
  [/Read-only file system|\bEROFS\b/, 'it writes outside the checkout'],
  [/unknown revision|ambiguous argument|[Nn]o merge base/, 'it needs more of the history of git'],
];

/** What a test says when it needs a build. */
export const lacksFile =
  /Cannot find (?:module|package)|Failed to (?:resolve|load)|ENOENT|No such file|No module named|\b(?:dist|build)\//;

/** Only a failing test that has a name, in a run that went to its end, can be excused. */
export function namingFailures(command: string, verdict: Verdict): string {
  if (verdict.kind !== 'red') return command;
  // The project's own `-r` may leave failures out of the closing list.
  if (!verdict.tests && /^=+ \d+ failed/m.test(verdict.excerpt) && !command.includes('PYTEST_ADDOPTS'))
    return `export PYTEST_ADDOPTS=-rfE && ${command}`;
  return command.includes('--no-fail-fast') ? command : command.replace(/\bcargo test\b/, '$& --no-fail-fast');
}

/** A formatter that changes more than these is not one that the project keeps to. */
const mostRewritten = 5;
const longestLine = 160;
const telling = /\b(?:error|ERROR|Error|FAIL\w*|failed|fatal)\b|\w+Error\b|✖|:\d+:\d+/;

export function verdictOf(key: Key, { status, output, report, failedTests, rewrote = 0 }: Ended): Verdict {
  const excerpt = failingLines(output);
  const lines = excerpt.split('\n').filter((line) => line.trim());
  const failure = (why: string, line = lines.find((each) => telling.test(each)) ?? lines.at(-1) ?? ''): Failure => ({
    why,
    line: oneLine(line, longestLine),
    excerpt,
  });
  const isEmpty = key === 'suite' && ranNothing(report) && report?.errors === 0;
  if (key === 'format' && rewrote > mostRewritten)
    return { kind: 'unfit', ...failure(`it rewrites ${rewrote} files that are committed`, '') };
  if (status === 0 && !isEmpty) return { kind: 'passed', passed: report?.passed, rewrote };

  if (key === 'suite' && report && report.failed > 0 && report.passed > 0) {
    const first = report.names.failed[0];
    const why = `${report.failed} of its ${report.failed + report.passed} tests fail`;
    return { kind: 'red', ...failure(why, first && `✖ ${first}`), tests: failedTests, passed: report.passed };
  }
  const all = status === 0 ? [] : plainText(output).split('\n').reverse();
  for (const [pattern, why, lacks] of causes) {
    const line = all.find((each) => pattern.test(each));
    if (line === undefined) continue;
    const name = pattern.exec(line)?.slice(1).find(Boolean);
    const words = name ? `it lacks ${name}` : key === 'setup' && lacks === 'network' ? 'a download failed' : why;
    return { kind: 'unfit', ...failure(words, line), lacks, name };
  }
  if (isEmpty) return { kind: 'unfit', ...failure('it runs no test', '') };
  // From 126 on, the shell says that a program could not start or was killed.
  return { kind: status < 126 && key !== 'setup' ? 'red' : 'unfit', ...failure(`it exits with ${status}`) };
}
