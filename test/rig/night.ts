import { onTestFinished } from 'vitest';
import { Scratch, type Story } from './scratch.ts';

export { honest, task, until } from './scratch.ts';

/** A scratch repository that goes when the test ends, along with any run that a failing test left going. */
export function repository(story: Story = {}, context = { onTestFinished }) {
  const scratch = new Scratch(story);
  const runs = [];
  const start = scratch.nightjar.bind(scratch);
  scratch.nightjar = (...args) => runs[runs.push(start(...args)) - 1];
  context.onTestFinished(async () => {
    for (const run of runs) run.kill('SIGTERM');
    await Promise.all(runs);
    scratch.remove();
  });
  return scratch;
}

/** Makes a bare repository the target, and returns a second clone, as a colleague would have. */
export function withRemote(repo: Scratch) {
  const [remote, clone] = [`${repo.dir}/remote.git`, `${repo.dir}/colleague`];
  repo.git('clone', '--quiet', '--bare', '--template=', '.', remote);
  repo.git('-C', remote, 'config', 'core.logAllRefUpdates', 'true');
  repo.git('remote', 'add', 'origin', remote);
  repo.git('clone', '--quiet', remote, clone);
  repo.targetRepository = remote;
  const colleague: Scratch = Object.assign(Object.create(Scratch.prototype), { root: clone, env: repo.env });
  return {
    remote,
    push(files: Record<string, string>) {
      colleague.git('pull', '--quiet');
      const commit = colleague.commit(files);
      colleague.git('push', '--quiet');
      return commit;
    },
  };
}
