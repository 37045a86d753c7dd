// What tools find in a real sandbox.
import { mkdtempSync, readFileSync } from 'node:fs';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { copyCertificates } from '../../../workers/sandbox/docker/certificates.ts';
import { lacks, needs } from '../../rig/needs.ts';
import { repository } from '../../rig/night.ts';
import { startServer } from '../../rig/servers.ts';
import { Bench } from './bench.ts';

describe.each(['bubblewrap', 'docker'] as const)('under %s', (kind) => {
  let bench: Bench;
  beforeEach((context) => {
    needs(context, kind);
    bench = new Bench(kind);
  });

  test("the user's proxy reaches each tool of a command with a network, and yields to what the user passes", async () => {
    const own = { MAVEN_OPTS: '-Dhttps.proxyPort=1', JAVA_OPTS: '-Duser.home=/own', NODE_USE_ENV_PROXY: '0' };
    for (const [name, value] of Object.entries({ ...own, HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '.inside.test' }))
      vi.stubEnv(name, value);
    const { sh } = await bench.open({ spec: { env: Object.keys(own) } });
    const show =
      'echo $GRADLE_OPTS; echo $MAVEN_OPTS; echo $NODE_USE_ENV_PROXY $no_proxy; env | grep -c NIGHTJAR_.*OPT';
    const [gradle, maven, ...rest] = (await sh(show, { online: true })).output.split('\n');
    // Under Docker the machine's trust store may follow.
    expect(gradle.replace(/ -Djavax\S+$/, '')).toBe(
      '"-Dhttps.proxyHost=proxy.test" "-Dhttps.proxyPort=3128" "-Dhttp.nonProxyHosts=inside.test|*.inside.test"',
    );
    expect(maven).toMatch(/^-Dhttps.proxyHost=proxy.test .* -Dhttps.proxyPort=1$/);
    expect(rest).toEqual(['0 .inside.test,localhost,127.0.0.1,::1', '0', '']);
    expect(JSON.parse((await sh('cat ~/.yarnrc.yml')).output).networkSettings).toMatchObject({
      '*.inside.test': { httpsProxy: '' },
      localhost: { httpProxy: '' },
    });
    expect((await sh('echo $MAVEN_OPTS $GRADLE_OPTS')).output).not.toContain('proxy.test');
  });

  test("Maven and Gradle get the user's trust store, and none of the other options", async () => {
    const store = bench.write('home/company.jks', 'a store\n');
    vi.stubEnv('JAVA_TOOL_OPTIONS', `-Dtoken=private -Djavax.net.ssl.trustStore=${store}`);
    const { sh } = await bench.open();
    const { output } = await sh(
      'for all in "$MAVEN_OPTS" "$GRADLE_OPTS"; do cat $(echo "$all" | sed s,.*trustStore=,,); done; env',
    );
    expect(output).toMatch(/^a store\na store\n/);
    expect(output).not.toMatch(/token=private|JAVA_TOOL_OPTIONS/);
  });
});

test("a container gets the system's certificates only if some were added, and never in place of a variable's", () => {
  const bench = new Bench('none');
  const store = { added: bench.path('added'), bundle: bench.write('bundle', 'all'), java: bench.write('java', 'jks') };
  const copies = (): Record<string, string> => {
    const { mount, env } = copyCertificates(mkdtempSync(bench.path('copies-')), [store]);
    const read = (path: string): string => readFileSync(path.replace(mount.target, mount.source), 'utf8');
    return Object.fromEntries(Object.entries(env).map(([name, path]) => [name, read(path)]));
  };
  expect(copies()).toEqual({});
  bench.write('added/company.crt', '');
  vi.stubEnv('CURL_CA_BUNDLE', bench.write('own', 'own'));
  expect(copies()).toMatchObject({ SSL_CERT_FILE: 'all', CURL_CA_BUNDLE: 'own', NIGHTJAR_JAVA_TRUST_STORE: 'jks' });
});

test("git's ssh goes through the gateway, to allowed hosts alone", async (context) => {
  needs(context, 'bubblewrap');
  if (lacks('ssh')) context.skip('ssh is not installed');
  const heard: string[] = [];
  const { server, url } = await startServer();
  // It stands for a company's proxy, behind which the host greets as a server of ssh does.
  server.on('connect', (request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\nSSH-2.0-test\r\n');
    let text = '';
    socket.on('data', (chunk) => {
      text += chunk;
      // The client offers its algorithms only once it has read the greeting.
      if (!text.includes('ssh-ed25519')) return;
      heard.push(`${request.url} ${text.slice(0, 7)}`);
      socket.destroy();
    });
  });
  const repo = repository({
    tasks: ['a'],
    agent: 'git ls-remote git@other.test:a 2>&1; git ls-remote git@code.test:a 2>/dev/null; touch a.txt',
    env: { HTTPS_PROXY: url },
    settings: { sandbox: { kind: 'bubblewrap', network: 'allowlist', allow: 'code.test:22' } },
  });
  await repo.night();
  expect(heard).toEqual(['code.test:22 SSH-2.0']);
  expect(repo.log[0].report).toContain('nightjar blocked other.test:22');
});
