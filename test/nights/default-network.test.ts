// What a user who has changed no setting can rely on. Every server is the test's own, on loopback.
import { expect, test } from 'vitest';
import { secret } from '../rig/audit.ts';
import { dockerEnv, needs, sandboxSettings } from '../rig/needs.ts';
import { honest, repository } from '../rig/night.ts';
import { needsPrograms, programNight, programs, say, shell } from '../rig/programs.ts';
import { inOrder } from '../rig/scripted-model.ts';
import { startServer } from '../rig/servers.ts';

const request = (port: number): string =>
  `node -e "require('http').get('http://127.0.0.1:${port}/reset', () => process.exit()).on('error', (error) => console.log(error.code))"`;

test.for(['bubblewrap', 'docker'] as const)(
  "%s: an agent that runs the project's script does not reach the user's localhost",
  async (kind, context) => {
    needs(context, kind);
    const database = await startServer();
    const repo = repository({
      tasks: ['a'],
      env: dockerEnv,
      files: { 'reset-db.sh': request(database.port) },
      agent: `sh reset-db.sh; ${honest}`,
      settings: { sandbox: sandboxSettings(kind) },
    });
    await repo.night();
    expect(database.seen).toEqual([]);
    expect(repo.log).toMatchObject([{ outcome: 'merged', report: 'ECONNREFUSED' }]);
  },
);

test("a clone's setup does not reach the user's localhost until the user allows it", async (context) => {
  needs(context, 'bubblewrap');
  const registry = await startServer();
  const viaGateway = `{ host: '127.0.0.1', port: new URL(process.env.HTTP_PROXY).port, path: '${registry.url}/dep' }`;
  const setup = `node -e "http.get(${viaGateway}, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))"`;
  const sandbox = { kind: 'bubblewrap', network: 'allowlist' };
  const repo = repository({ tasks: ['a'], settings: { setup, sandbox } });
  const allow = `127.0.0.1:${registry.port}`;
  expect((await repo.nightjar('check')).all.replace(/\s+/g, ' ')).toContain(`Add \`allow: ["${allow}"]\` under`);
  expect(registry.seen).toEqual([]);

  repo.configure({ setup, sandbox: { ...sandbox, allow } });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
});

test.for([{}, { network: 'limited' }, { network: 'all' }])(
  'Claude Code holds a placeholder under %j',
  async (keys, context) => {
    needsPrograms(context);
    const script = inOrder(shell('claude', 'touch a.txt'), say('Done.'));
    const { repo, requests, run, wrap } = await programNight('claude', script, {
      settings: { sandbox: { kind: 'bubblewrap', ...keys } },
    });
    wrap(`env | grep -c -e ${secret.slice(0, -2)} > keys.txt; exec ${programs}/claude "$@"`);
    await run();
    expect(repo.story).toEqual(['a merged']);
    expect(repo.read('keys.txt')).toBe('0\n');
    expect(JSON.stringify(requests.at(-1)?.headers)).toContain(secret);
  },
);
