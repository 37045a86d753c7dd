// Machines that the tests do not run on, imitated by the files that they have.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { socketOfContext } from '../../../workers/sandbox/docker/context.ts';
import { withKnownLocales } from '../../../workers/sandbox/environment.ts';
import { howToAllowUserNamespaces } from '../../../workers/sandbox/user-namespaces.ts';
import { folderWith } from '../../harness/tasks/reading.ts';

function context(name: string, Host: string): Record<string, string> {
  const path = `contexts/meta/${createHash('sha256').update(name).digest('hex')}/meta.json`;
  return { [path]: JSON.stringify({ Name: name, Endpoints: { docker: { Host } } }) };
}

test.each([
  [{}, '/colima/docker.sock'],
  [{ DOCKER_CONTEXT: 'desktop-linux' }, '/desktop/docker.sock'],
  [{ DOCKER_CONTEXT: 'default' }, undefined],
  [{ DOCKER_CONTEXT: 'remote' }, undefined],
  [{ DOCKER_HOST: 'unix:///other.sock' }, undefined],
])("with %j, the Docker context's socket is %j", (env, socket) => {
  const DOCKER_CONFIG = folderWith({
    'config.json': '{ "currentContext": "colima" }',
    ...context('colima', 'unix:///colima/docker.sock'),
    ...context('desktop-linux', 'unix:///desktop/docker.sock'),
    ...context('remote', 'ssh://example.com'),
  });
  expect(socketOfContext({ DOCKER_CONFIG, ...env })).toBe(socket);
});

test('a locale that the image has is kept, however it is spelled', () => {
  const host = { LANG: 'de_DE.UTF-8', LC_CTYPE: 'UTF-8', LC_COLLATE: 'C', TZ: 'UTC' };
  expect(withKnownLocales(host, 'C\nC.utf8\nde_DE.utf8\n')).toEqual({ ...host, LC_CTYPE: 'C.UTF-8' });
});

test('where AppArmor refuses user namespaces, the commands that allow them are given', () => {
  const remedy = (value: string): string =>
    howToAllowUserNamespaces(folderWith({ 'kernel/apparmor_restrict_unprivileged_userns': `${value}\n` }));
  expect(remedy('1')).toMatch(/userns, \}' \| sudo tee (\S+)\n {2}sudo apparmor_parser -r \1$/);
  expect(remedy('0')).not.toContain('sudo');
});
