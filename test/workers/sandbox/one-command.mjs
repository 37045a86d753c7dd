// For tests that kill, stop or measure the process that holds a sandbox. It runs the build that `npm test` makes.
import { json } from 'node:stream/consumers';
import { prepareSandboxes, removeTree } from '../../../dist/workers/sandbox/open.js';
import { redactor } from '../../../dist/workers/sandbox/redact.js';

const { host, request, command, uid } = await json(process.stdin);
if (uid !== undefined) {
  // The new user may not be able to read nightjar's files.
  const backends = { none: 'none', bubblewrap: 'bubblewrap', docker: 'docker/docker' };
  await import(`../../../dist/workers/sandbox/${backends[host.spec.kind]}.js`);
  process.setgroups([]);
  process.setgid(uid);
  process.setuid(uid);
}
const { signal } = new AbortController();
const sandboxes = await prepareSandboxes({ ...host, say: () => {}, signal });
const sandbox = await sandboxes.open({ ...request, redact: redactor(['a made-up secret']) });
const exit = await sandbox.run({ ...command, signal });
await sandbox.close();
await removeTree(request.dir);
console.log(JSON.stringify({ ...exit, peakMegabytes: process.resourceUsage().maxRSS / 1024 }));
