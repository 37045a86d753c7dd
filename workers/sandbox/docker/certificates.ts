import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../lib/files.ts';
import { certificatePaths, trustStoreVariable } from '../environment.ts';
import type { Bind } from '../mounts.ts';

const folderInside = '/sandbox/ca';

/** Where each family of Linux takes certificates that were added, and the stores that it makes with them. */
const systemStores = [
  {
    added: '/usr/local/share/ca-certificates',
    bundle: '/etc/ssl/certs/ca-certificates.crt',
    java: '/etc/ssl/certs/java/cacerts',
  },
  {
    added: '/etc/pki/ca-trust/source/anchors',
    bundle: '/etc/pki/tls/certs/ca-bundle.crt',
    java: '/etc/pki/java/cacerts',
  },
];
const bundleVariables = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
  'CARGO_HTTP_CAINFO',
];

/** Outside, tools find what was added to the system's store with no variable. An image has a store of its own. */
function systemPaths(stores: typeof systemStores): [variable: string, paths: string[]][] {
  const store = stores.find(({ added }) => namesIn(added).length > 0);
  if (!store) return [];
  return [
    [trustStoreVariable, [store.java]],
    ...bundleVariables.map((name): [string, string[]] => [name, [store.bundle]]),
  ];
}

/**
 * Copies what the CA variables name into `folder`, and points them at the copies.
 * Mounted in place, these files would replace the image's own, and their links would lead nowhere.
 */
export function copyCertificates(folder: string, stores = systemStores): { mount: Bind; env: Record<string, string> } {
  mkdirSync(folder, { recursive: true });
  const env: Record<string, string> = {};
  for (const [variable, paths] of new Map([...systemPaths(stores), ...certificatePaths()])) {
    const copies = paths.filter(existsSync).map((path, index) => {
      copy(path, join(folder, `${variable}.${index}`));
      return `${folderInside}/${variable}.${index}`;
    });
    if (copies.length > 0) env[variable] = copies.join(':');
  }
  return { mount: { access: 'read', source: folder, target: folderInside }, env };
}

function copy(from: string, to: string): void {
  if (statSync(from).isFile()) {
    writeFileSync(to, readFileSync(from));
    return;
  }
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from)) {
    if (statSync(join(from, name), { throwIfNoEntry: false })?.isFile()) copy(join(from, name), join(to, name));
  }
}
