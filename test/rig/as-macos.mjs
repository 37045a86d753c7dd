// Loaded into a nightjar that is to act as on macOS: it says `darwin`, and has no /proc.
import fs from 'node:fs';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { Server } from 'node:net';

// It picks its binary by the platform.
createRequire(import.meta.url)('fs-native-extensions');
Object.defineProperty(process, 'platform', { value: 'darwin' });

const elsewhere = (path) => (typeof path === 'string' ? path.replace(/^\/proc\b/, '/no-proc') : path);
for (const name of ['existsSync', 'openSync', 'readFileSync', 'readdirSync', 'readlinkSync', 'statSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => original(elsewhere(path), ...rest);
}
syncBuiltinESMExports();

const { listen } = Server.prototype;
Server.prototype.listen = function (where, ...rest) {
  return listen.call(this, where?.path ? { ...where, path: elsewhere(where.path) } : elsewhere(where), ...rest);
};
