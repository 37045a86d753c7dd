// Loaded into a nightjar that has a network namespace of its own. One port there leads to the test's scripted model,
// through a socket file, and nothing else leads anywhere.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const { MODEL_PORT: port, MODEL_SOCKET: socket, PID_FILE: pidFile } = process.env;
const server = createServer((client) => pipeline(client, connect(socket), client, () => {}));
await once(server.listen(Number(port), '127.0.0.1').unref(), 'listening');
writeFileSync(pidFile, String(process.pid));
