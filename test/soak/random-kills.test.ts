// `npm run soak`: kill -9 at random instants over a mixed queue. KILLS and SEED may be set.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';

const kills = Number(process.env.KILLS ?? 500);
const seed = Number(process.env.SEED ?? 1);
const shares = { none: 0.4, bubblewrap: 0.4, docker: 0.2 };

const mixedQueue = {
  tasks: [
    'plain',
    'slips',
    'faults',
    'litters',
    task('second', { needs: 'plain' }),
    task('fails', { test: 'false' }),
    task('lies', { test: 'test -e ignored' }),
  ],
  files: { '.gitignore': 'ignored\n', mine: 'old\n' },
  agent: `case $NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT-$NIGHTJAR_ROUND in
    slips-*-1) touch slip ;;
    faults-1-*) touch half; exit 75 ;;
    litters-*) setsid sleep 600 & sleep 0.3; ${honest} ;;
    lies-*) touch ignored; ${honest} ;;
    *) ${honest} ;;
  esac`,
};

test.for(sandboxKinds)('random kills under %s', { timeout: 7_200_000 }, async (kind, context) => {
  needs(context, kind);
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed, numRuns: kills * 10 }).values();
  let [killed, nights, interrupted] = [0, 0, 0];
  while (killed < kills * shares[kind]) {
    const repo = repository({
      ...mixedQueue,
      env: kind === 'docker' ? dockerEnv : {},
      settings: { workers: 2, sandbox: sandboxSettings(kind), limits: { repairs: 1 } },
    });
    repo.write({ mine: 'uncommitted\n' });
    // The span grows until runs get somewhere, so that kills fall all over a night on any machine.
    for (let span = 1500; killed < kills * shares[kind]; span *= 1.04) {
      const run = repo.nightjar('run');
      await Promise.race([run, sleep((draws.next().value / 1000) * span)]);
      run.kill('SIGKILL');
      if ((await run).signal !== 'SIGKILL') break;
      killed += 1;
    }
    expect((await repo.night()).exitCode).toBe(0);

    expect(repo.story.filter((line) => !line.includes('fault/')).sort()).toEqual([
      'fails failed/test_failed',
      'fails failed/test_failed',
      'faults merged',
      'lies failed/clean_run_failed',
      'lies failed/clean_run_failed',
      'litters merged',
      'plain merged',
      'second merged',
      'slips merged',
    ]);
    expect(repo.story.filter((line) => /fault\/(?!interrupted|provider)/.test(line))).toEqual([]);
    expect(repo.uncommitted()).toEqual([' M mine']);
    nights += 1;
    interrupted += repo.story.filter((line) => line.endsWith('interrupted')).length;
  }
  process.stdout.write(`${kind}: ${killed} kills over ${nights} queues cut off ${interrupted} attempts.\n`);
});
