import type { Dispatcher, RequestInit } from 'undici';

export const loopback = ['localhost', '127.0.0.1', '[::1]'];

/** By their settings. Each keeps its connections open. */
const dispatchers = new Map<string, Dispatcher>();

/** `fetch` that obeys HTTP_PROXY, HTTPS_PROXY and NO_PROXY. It has no time limit, so give it a signal. */
export const proxiedFetch: typeof fetch = async (url, init) => {
  const undici = await import('undici');
  const response = await undici.fetch(String(url), { ...(init as RequestInit), dispatcher: await proxiedDispatcher() });
  return response as unknown as Response;
};

export async function proxiedDispatcher(): Promise<Dispatcher> {
  const undici = await import('undici');
  const settings = proxySettings();
  const key = JSON.stringify(settings);
  // Many proxies open tunnels to port 443 only, so plain HTTP goes without one.
  const options = { ...settings, proxyTunnel: false, headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = dispatchers.get(key) ?? new undici.EnvHttpProxyAgent(options);
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

/** The proxy through which this machine reaches a host, if any. `isTunnel` stands for HTTPS. */
export function proxyFor(name: string, port: number, isTunnel: boolean): URL | undefined {
  const { httpProxy, httpsProxy, noProxy } = proxySettings();
  const isExempt = noProxy
    .toLowerCase()
    .split(/[,\s]+/)
    .some((entry) => {
      const [, domain, only] = /^\*?\.?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
      return (
        entry === '*' ||
        (domain && (name === domain || name.endsWith(`.${domain}`)) && (!only || Number(only) === port))
      );
    });
  const proxy = (isTunnel && httpsProxy) || httpProxy;
  return proxy && !isExempt ? new URL(proxy) : undefined;
}

function proxySettings(): { httpProxy: string; httpsProxy: string; noProxy: string } {
  const [httpProxy, httpsProxy] = [proxyIn('HTTP_PROXY'), proxyIn('HTTPS_PROXY')];
  const noProxy = variable('NO_PROXY');
  // A proxy on another machine cannot reach a server on this one's loopback.
  const isRemote = [httpProxy, httpsProxy].some((proxy) => proxy && !loopback.includes(new URL(proxy).hostname));
  return { httpProxy, httpsProxy, noProxy: isRemote && noProxy !== '*' ? [noProxy, ...loopback].join() : noProxy };
}

/** Like curl, it takes `host:port` too. The error does not quote the value, which may hold a password. */
function proxyIn(name: string): string {
  const value = variable(name);
  const url = !value || value.includes('://') ? value : `http://${value}`;
  if (url && !URL.canParse(url)) throw new BadProxy(`${name} is not a URL`);
  return url;
}

function variable(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim();
}

export class BadProxy extends Error {
  readonly code = 'bad_proxy';
}
