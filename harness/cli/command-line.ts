import { createRequire } from 'node:module';
import { Command, type CommanderError, Option } from 'commander';
import { count, deadline, someText, timeOfDay } from './options.ts';

const manifest: { version: string; description: string } = createRequire(import.meta.url)('nightjar/package.json');

export function commandLine(): Command {
  const program = new Command('nightjar')
    .description(manifest.description)
    .version(manifest.version)
    .option('-C <dir>', 'act as if started in this folder', '.')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride((error: CommanderError) => process.exit(error.exitCode === 0 ? 0 : 2));

  declareSettingUp(program.commandsGroup('Setting up:'));
  declareTasks(program.commandsGroup('Tasks:'));
  declareNight(program.commandsGroup('The night:'));
  declareWorker(program);
  declareMorning(program.commandsGroup('The morning:'));
  return program;
}

const json = ['--json', 'print one JSON object'] as const;

/** Each command's module loads only when it runs, and its `main` returns the exit code. */
function command<Options>(
  program: Command,
  usage: string,
  load: () => Promise<{ main(args: string[], options: Options): Promise<number> }>,
): Command {
  const added = program.command(usage);
  return added.action(async () => {
    try {
      process.exitCode = await (await load()).main(added.args, added.optsWithGlobals() as Options);
    } catch (error) {
      process.exitCode = (await import('./output.ts')).printError(error);
    }
  });
}

function declareSettingUp(program: Command): void {
  command(program, 'demo', () => import('./demo.ts')).description(
    'a whole night in a scratch repository, with no key and no server',
  );
  command(program, 'init', () => import('./init.ts'))
    .description("write nightjar.yaml from this repository's files and CI, and try its commands")
    .option('--no-trial', 'write the best guess, and run nothing')
    .option('--trial-minutes <n>', 'how long the trial may take', count, 20);
  command(program, 'trust', () => import('./trust.ts')).description(
    'show what the committed settings reach outside the sandbox, and accept it',
  );
  command(program, 'doctor', () => import('./doctor.ts'))
    .description('try git, the sandbox, the agents and mail for real')
    .option('--send', 'also send a trial notice by mail and webhook')
    .option(...json);
  command(program, 'bench', () => import('./bench.ts'))
    .description("replay this repository's own commits as tasks, to see what would merge")
    .option('--last <n>', 'how many commits that came with tests', count, 10)
    .option('--reference', 'apply the real changes instead of calling agents')
    .option('--yes', 'do not ask before spending')
    .option(...json);
  command(program, 'schedule', () => import('./schedule.ts'))
    .description('run every night')
    .option('--at <time>', 'start at this time of day', toTheMinute, '23:00')
    .option('--until <time>', 'stop at this time of day', toTheMinute, '07:00')
    .addOption(
      new Option('--kind <kind>', 'default: the first timer of this machine that is available').choices([
        'systemd',
        'launchd',
        'cron',
        'github',
        'gitlab',
        'gitea',
      ]),
    )
    .option(
      '--source <source>',
      'for hosted CI: the git URL with #commit, or the .tgz file, from which it installs nightjar',
    )
    .option('--print', 'show what would be set up, and change nothing')
    .addOption(
      new Option('--remove', 'stop running every night').conflicts(['at', 'until', 'kind', 'source', 'print']),
    );
}

/** As HH:MM. On a day in January, when no clock skips an hour. */
function toTheMinute(text: string): string {
  return deadline(text, undefined, new Date(2000, 0, 1))
    .toTimeString()
    .slice(0, 5);
}

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function declareTasks(program: Command): void {
  command(program, 'add [id-or-sentence]', () => import('./add.ts'))
    .description('write a task, from one sentence, from flags or in your editor')
    .option('--spec <text>', 'what the agent is to do')
    .option('--test <command>', 'a command that fails now and passes when it is done')
    .option('--given <file>', 'a file that lands with the change (repeatable)', repeated)
    .option('--hidden <file>', 'a test that no agent sees (repeatable)', repeated)
    .option('--hidden-test <command>', 'a command that runs the hidden tests')
    .option('--needs <task>', 'a task that must merge first (repeatable)', repeated)
    .option('--priority <n>', 'higher goes first')
    .option('--agent <name>', 'the one agent that may work on it')
    .option('--title <text>', "the commit's subject")
    .option('--kind <kind>', 'change, chore or tests')
    .option('--covers <glob>', 'with --kind tests: the code to test (repeatable)', repeated)
    .option('--repeat <n>', 'for a flaky test: how often in a row it must pass')
    .option('--land <way>', 'direct, branch or pull-request')
    .option('--closes <n>', 'the issue that it closes')
    .option('--may-change <glob>', 'an existing test or a protected path that it may change (repeatable)', repeated)
    .option('--candidates <n>', 'how many attempts work on it at once')
    .option('--limit <name=value>', 'a limit of its own, such as agent_time=10m (repeatable)', repeated)
    .option('--step <text>', 'a step of a large change (repeatable)', repeated)
    .option('--step-test <command>', 'the test of each --step, in the same order (repeatable)', repeated)
    .option('--test-may-pass', 'the test may pass before the change')
    .option('--fixes-suite', 'it may start while the suite fails')
    .option('--hold', 'keep it from running');
  command(program, 'import [file]', () => import('./import.ts'))
    .description('write tasks from a Markdown checklist, Backlog.md cards, prd.json, Task Master, beads or issues')
    .option('--issues', "take the forge's open issues")
    .option('--label <name>', 'with --issues: only those with this label (repeatable)', repeated)
    .option(...json);
  command(program, 'check [task...]', () => import('./check.ts'))
    .description('find what would waste the night')
    .option(...json);
  command(program, 'draft [task...]', () => import('./draft.ts'))
    .description('have the tests written now, and see each case and how it fails')
    .option('--again', "discard the named tasks' drafts first")
    .option(...json);
  command(program, 'approve <task...>', () => import('./approve.ts'))
    .description("accept a task's drafted tests, or land its change that waits for you")
    .option('--edit', 'first open the drafted tests in your editor');
  command(program, 'reply <task> <text...>', () => import('./reply.ts'))
    .description('send a proposal, a question or a set-aside task back; with -, the text is read from standard input')
    // A reply may begin with a list's dash, or be about a flag.
    .allowUnknownOption();
  command(program, 'close <task...>', () => import('./close.ts'))
    .description('end a task that you do not want, or did by hand')
    .option('--why <text>', 'your reason, for the record');
  command(program, 'requeue <task...>', () => import('./requeue.ts'))
    .description('queue a rewritten task, or open a closed one')
    .option('--edit', 'first open it in your editor, beside its failure')
    .option('--force', 'queue it even though it has not changed')
    .option('--note <text>', 'first reply with this text, as `reply` does', someText);
}

function declareNight(program: Command): void {
  command(program, 'run [task...]', () => import('./run.ts'))
    .description('work until nothing more can start')
    .option('--until <time>', 'stop at this time of day, such as 07:00', deadline)
    .option('--for <duration>', 'stop after so long, such as 5h, or at --until if that comes first')
    .option('--workers <n>', 'agents at work at once', count)
    .option('--watch', 'keep running, and pick up tasks as they appear')
    .option('--summary-at <time>', 'with --watch: when to send the daily summary', timeOfDay, '07:00')
    .addOption(new Option('--scheduled <fingerprint>').hideHelp())
    .addOption(new Option('--hosted <trusted>').hideHelp())
    .addOption(new Option('--from <time>').argParser(timeOfDay).hideHelp());
}

function declareWorker(program: Command): void {
  command(program, 'worker', () => import('./worker.ts'))
    .description('do the jobs that runs send through Redis')
    .option('--redis <url>', 'the Redis to serve (default: $REDIS_URL, or `redis` in nightjar.yaml)')
    .option('--jobs <n>', 'attempts at once, and as many clean runs', count, 1);
}

const since = ['--since <when>', 'from a date or from so long ago, such as 2026-12-25 or 12h'] as const;
const until = ['--until <when>', 'up to a date or to so long ago'] as const;

/** Several, with commas or by repeating the option. */
function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())];
}

function declareMorning(program: Command): void {
  command(program, 'review [task...]', () => import('./review.ts'))
    .description('step through what needs you: spec, evidence and diff, then approve, reply, close or skip')
    .option(...json);
  command(program, 'status', () => import('./status.ts'))
    .description("every task's state")
    .option(...json);
  command(program, 'show <task>', () => import('./show.ts'))
    .description("one task's history and evidence")
    .option(...json);
  command(program, 'log [task...]', () => import('./log.ts'))
    .description('the attempt log')
    .option('--outcome <outcomes>', 'only these, such as failed,fault', names)
    .option('--agent <names>', 'only these agents', names)
    .option(...since)
    .option(...until)
    .option(...json);
  command(program, 'summary', () => import('./summary.ts'))
    .description('the morning email')
    .option('--send', 'send it as well')
    .option(...json);
  command(program, 'report', () => import('./report.ts'))
    .description('the night as one web page')
    .option('--run <id>', 'an earlier run instead of the latest')
    .option('--out <file>', 'where to write it (default: report.html in the logs folder)')
    .option(...json);
  command(program, 'stats', () => import('./stats.ts'))
    .description('merge rates, time, cost and agents compared')
    .option(...since)
    .option(...until)
    .option(...json);
  command(program, 'inbox [task...]', () => import('./inbox.ts'))
    .description('changes that wait for approval, and merged ones that you have not read, riskiest first')
    .option('--show', "print the named tasks' diffs, or the riskiest one's, and mark them read")
    .option('--read', 'mark the named tasks read, or all of them')
    .option(...json);
  command(program, 'revert <task>', () => import('./revert.ts'))
    .description('take a merged change back, through a clean run')
    .option('--why <text>', 'what was wrong with it: it is added to lessons.md', someText);
}
