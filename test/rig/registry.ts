// An npm registry on loopback, with packages whose only export is their version.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { folderWith } from '../harness/tasks/reading.ts';

function tarball(name: string, version: string): Buffer {
  const cwd = folderWith({
    'package/package.json': JSON.stringify({ name, version }),
    'package/index.js': `module.exports = '${version}';\n`,
  });
  return execFileSync('tar', ['-cz', 'package'], { cwd });
}

/** Gives its URL. */
export async function startRegistry(name: string, versions: string[]): Promise<string> {
  const files = new Map<string | undefined, Buffer | string>();
  const server = createServer(({ url }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const manifests = versions.map((version) => {
    const [path, bytes] = [`/${name}/-/${name}-${version}.tgz`, tarball(name, version)];
    files.set(path, bytes);
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    return [version, { name, version, dist: { tarball: url + path, integrity } }];
  });
  const listing = { name, 'dist-tags': { latest: versions.at(-1) }, versions: Object.fromEntries(manifests) };
  files.set(`/${name}`, JSON.stringify(listing));
  return url;
}
