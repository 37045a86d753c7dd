// Which proxy a command has: the gateway, the user's own, or none.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { Backend, BackendRequest, Launch } from './backend.ts';
import { passedVariables } from './environment.ts';
import { inSandbox } from './mounts.ts';
import { type CommandProxy, toolSettings } from './tool-settings.ts';

const loopback = ['localhost', '127.0.0.1', '::1'];

/** Tells each command's tools of its proxy, its HOME and the certificates to trust. */
export function withToolSettings(backend: Backend, spec: SandboxSpec, request: BackendRequest): Backend {
  const passed = passedVariables(spec);
  const home = spec.kind === 'none' ? undefined : inSandbox.home;
  const isSealed = spec.kind !== 'none' && !spec.ports?.length && Object.keys(spec.services ?? {}).length === 0;
  const mounted = (file: string): string | undefined => {
    const path = join(homedir(), file);
    return spec.mounts.includes(`~/${file}`) && existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  };

  function proxyOf({ online, network }: Pick<Launch, 'online' | 'network'>): {
    proxy?: CommandProxy;
    variables: Record<string, string>;
  } {
    const { gatewayUrl } = backend;
    if (spec.network === 'allowlist') {
      if (!online || !gatewayUrl) return { variables: {} };
      // In place of the host's own proxy, whose address may hold a password.
      const direct = request.gateway?.proxiesLoopback ? [] : loopback;
      const url = new URL(gatewayUrl);
      const variables = { HTTP_PROXY: gatewayUrl, HTTPS_PROXY: gatewayUrl, ALL_PROXY: gatewayUrl };
      return {
        proxy: { http: url, https: url, direct, isGateway: true },
        variables: { ...variables, NO_PROXY: direct.join() },
      };
    }
    const own = (name: string): string => (passed[name.toLowerCase()] || passed[name] || '').trim();
    // Like curl, it takes `host:port` too.
    const asUrl = (value: string): string => (value.includes('://') ? value : `http://${value}`);
    const given = Object.fromEntries(['HTTP_PROXY', 'HTTPS_PROXY'].filter(own).map((name) => [name, asUrl(own(name))]));
    const [http, https] = [httpProxyIn(given.HTTP_PROXY), httpProxyIn(given.HTTPS_PROXY)];
    if (!http && !https && !own('ALL_PROXY') && !gatewayUrl) return { variables: {} };
    // A test's own server, and the gateway, are on the sandbox's loopback.
    const listed = own('NO_PROXY')
      .split(/[,\s]+/)
      .filter(Boolean);
    const direct = listed.includes('*') ? ['*'] : [...new Set([...listed, ...loopback])];
    return {
      proxy: network && (http || https) ? { http, https, direct } : undefined,
      variables: { ...given, NO_PROXY: direct.join() },
    };
  }

  // Only now: once a command has run, HOME may hold links that lead anywhere.
  const { proxy } = proxyOf({ online: true, network: spec.network !== 'none' });
  const { files } = toolSettings({ proxy, home, passed, mounted });
  for (const [file, text] of Object.entries(request.beside ? {} : files)) {
    const path = join(request.home, file);
    if (existsSync(path)) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
  }

  return {
    workspace: backend.workspace,
    changedElsewhere: backend.changedElsewhere,
    gatewayUrl: backend.gatewayUrl,
    close: () => backend.close(),
    start: (launch) => {
      const { proxy, variables } = proxyOf(launch);
      const { env, prelude } = toolSettings({ proxy, home, passed, mounted });
      // On a copy of what setup made, `uv run` builds the project again, and must not ask the index what to build it with.
      const offline: Launch['env'] = isSealed && !launch.online && !launch.network ? { UV_OFFLINE: '1' } : {};
      return backend.start({
        ...launch,
        script: prelude + launch.script,
        env: { ...inBothCases(variables), ...env, ...offline, ...launch.env },
      });
    },
  };
}

/** A SOCKS proxy is left to the tools that know of such. */
function httpProxyIn(url = ''): URL | undefined {
  return /^https?:/i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
}

function inBothCases(variables: Record<string, string>): Record<string, string> {
  const lower = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...variables, ...Object.fromEntries(lower) };
}
