// For tests that kill, stop or measure the process that holds a sandbox. It runs the build that `npm test` makes.
import { json } from 'node:stream/consumers';

const { build, host, request, command, uid } = await json(process.stdin);
const { prepareSandboxes } = await import(`${build}/open.js`);
const { removeTree } = await import(`${build}/../lib/remove-tree.js`);
const { redactor } = await import(`${build}/../lib/redact.js`);
if (uid !== undefined) {
  // The new user may not be able to read nightjar's files.
  const backends = { none: 'none', bubblewrap: 'bubblewrap', docker: 'docker/docker' };
  await import(`${build}/${backends[host.spec.kind]}.js`);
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
