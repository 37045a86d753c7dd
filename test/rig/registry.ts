// An npm registry on loopback, with packages whose only export is their version.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { folderWith } from '../harness/tasks/reading.ts';
import { startServer } from './servers.ts';

function tarball(name: string, version: string): Buffer {
  const cwd = folderWith({
    'package/package.json': JSON.stringify({ name, version }),
    'package/index.js': `module.exports = '${version}';\n`,
  });
  return execFileSync('tar', ['-cz', 'package'], { cwd });
}

type Files = Map<string | undefined, Buffer | string>;

/** Gives its URL. */
export async function startRegistry(name: string, versions: string[]): Promise<string> {
  const files: Files = new Map();
  const { url } = await startServer(({ url }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  return publish(files, url, name, versions);
}

/** No name server knows it. */
export const hiddenRegistry = 'http://registry.test';

/** A company's proxy that wants a login, and is the only way to `hiddenRegistry`. Gives its URL, with that login. */
export async function startProxyTo(files: Files): Promise<string> {
  const login = 'someone:made-up-word';
  const isKnown = ({ headers }) => headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  const { server, port } = await startServer((request, response) => {
    const path = request.url.replace(hiddenRegistry, '');
    if (path !== request.url && !isKnown(request))
      response.writeHead(407, { 'proxy-authenticate': 'Basic realm="proxy"' }).end();
    else response.writeHead(files.has(path) ? 200 : 404).end(files.get(path));
  });
  server.on('connect', (request, socket) => {
    socket.on('error', () => {});
    if (!isKnown(request) || request.url !== 'registry.test:80') return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  return `http://${login}@127.0.0.1:${port}`;
}

/** Adds a package to the files of the registry at `url`, which it returns. */
export function publish(files: Files, url: string, name: string, versions: string[]): string {
  const manifests = versions.map((version) => {
    const [path, bytes] = [`/${name}/-/${name}-${version}.tgz`, tarball(name, version)];
    files.set(path, bytes);
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    return [version, { name, version, dist: { tarball: url + path, integrity } }];
  });
  // Some tools refuse a version that is only hours old.
  const time = Object.fromEntries(versions.map((version) => [version, '2020-01-01T00:00:00Z']));
  const listing = { name, 'dist-tags': { latest: versions.at(-1) }, versions: Object.fromEntries(manifests), time };
  files.set(`/${name}`, JSON.stringify(listing));
  return url;
}
