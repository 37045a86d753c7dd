// The manual's commands that cannot run in a user's scratch repository. Every command that no row matches is run there.

interface Covered {
  command: RegExp;
  /** The test or script that runs it, or the code behind it. */
  by: string;
  /** Text in that file which shows so. Default: the command itself. */
  shows?: string;
}

export const covered: Covered[] = [
  { command: /^npm (ci|test)$/, by: '.ci/run' },
  { command: /^npm run build$/, by: 'package.json', shows: '"test": "tsc &&' },
  { command: /^(npm run|nightjar) demo$/, by: 'test/nights/demo.test.ts', shows: "'demo'" },
  // It takes this from the README as it stands.
  {
    command: /^npm install --global "git\+\$URL"/,
    by: 'scripts/check-install.sh',
    shows: 'npm install --global',
  },
  {
    command: /^npm install --global @anthropic-ai\/claude-code @openai\/codex$/,
    by: 'scripts/agent-programs.sh',
    shows: '@anthropic-ai/claude-code@',
  },
  { command: /scripts\/agent-programs\.sh |^eval "\$programs"$/, by: '.ci/run', shows: 'scripts/agent-programs.sh' },
  { command: /scripts\/services\.sh start |^eval "\$services"$/, by: '.ci/run', shows: 'scripts/services.sh start' },
  { command: /scripts\/services\.sh stop /, by: '.ci/run', shows: 'scripts/services.sh stop' },
  { command: /^nightjar bench --reference$/, by: 'test/nights/bench.test.ts', shows: "'--reference'" },
  { command: /^nightjar schedule --kind github /, by: 'test/nights/shared-state.test.ts', shows: "'--kind', 'github'" },
  // These two take minutes, so their tests run the same code on less.
  {
    command: /^node dist\/scripts\/replay-benchmark\/main\.js$/,
    by: 'test/workers/agents/built-in/token-savings.test.ts',
    shows: 'scripts/replay-benchmark/measure.ts',
  },
  {
    command: /^node dist\/scripts\/simulation\/main\.js$/,
    by: 'test/harness/report/stats.test.ts',
    shows: 'scripts/simulation/simulate.ts',
  },
  { command: /^node dist\/scripts\/benchmark\/main\.js\b/, by: 'test/docs/tools.test.ts', shows: 'benchmark/main.js' },
  { command: / node dist\/scripts\/one-edit\.js$/, by: 'test/docs/tools.test.ts', shows: 'one-edit.js' },
  { command: /^docker compose -f docker\/compose\.yaml /, by: 'test/docs/tools.test.ts', shows: 'docker/compose.yaml' },
];
