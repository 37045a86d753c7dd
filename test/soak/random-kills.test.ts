// `npm run soak`: kill -9 at random instants over a mixed queue. KILLS and SEED may be set.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { mixedQueue, results } from './mixed-queue.ts';
import { breaches } from './morning-checks.ts';

const kills = Number(process.env.KILLS ?? 500);
const seed = Number(process.env.SEED ?? 1);
const shares = { none: 0.4, bubblewrap: 0.4, docker: 0.2 };

/** Which candidates get as far as these depends on the kills. */
const ofCandidates = /^(contested|doomed) failed\/test_failed|^contested superseded\/other_candidate/;

const ownFaults = ['faults fault/provider', 'crashes fault/agent_crashed'];

test.for(sandboxKinds)('random kills under %s', { timeout: 7_200_000 }, async (kind, context) => {
  needs(context, kind);
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1000 })), { seed, numRuns: kills + 1000 }).values();
  let [killed, nights] = [0, 0];
  const cutOff: Record<string, number> = {};
  while (killed < kills * shares[kind]) {
    const repo = repository({
      ...mixedQueue,
      env: kind === 'docker' ? dockerEnv : {},
      settings: { ...mixedQueue.settings, sandbox: sandboxSettings(kind) },
    });
    repo.write({ mine: 'uncommitted\n' });
    // The span grows until runs get somewhere, so that kills fall all over a night on any machine.
    for (let span = 1500; ; span *= 1.04) {
      const run = repo.nightjar('run');
      await Promise.race([run, sleep((draws.next().value / 1000) * span)]);
      run.kill('SIGKILL');
      if ((await run).signal !== 'SIGKILL') break;
      killed += 1;
    }
    expect((await repo.night()).exitCode).toBe(0);

    const { story } = repo;
    expect(story.filter((line) => !line.includes('fault/') && !ofCandidates.test(line)).sort()).toEqual(results);
    expect(story.filter((line) => /fault\/(?!interrupted)/.test(line) && !ownFaults.includes(line))).toEqual([]);
    const { tasks } = JSON.parse((await repo.nightjar('status', '--json')).stdout);
    expect(breaches(repo, tasks), story.join('\n')).toEqual([]);
    expect(tasks.find(({ id }) => id === 'doomed')).toMatchObject({ state: 'set_aside', failures: 2 });
    expect(tasks.find(({ id }) => id === 'crashes')).toMatchObject({ state: 'set_aside', failures: 0 });
    const landed = repo.log.find(({ task, outcome }) => task === 'plain' && outcome === 'merged');
    expect(repo.evidence(landed, 'clean-run-1.log')).toContain('cache: restored');
    expect(repo.uncommitted()).toEqual([' M mine']);
    nights += 1;
    for (const { task, reason } of repo.log) if (reason === 'interrupted') cutOff[task] = (cutOff[task] ?? 0) + 1;
  }
  process.stdout.write(`${kind}: ${killed} kills over ${nights} queues cut off ${JSON.stringify(cutOff)}.\n`);
});
