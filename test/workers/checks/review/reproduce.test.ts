import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { needs } from '../../../rig/needs.ts';
import { worded } from '../../../rig/outcomes.ts';
import { scriptedReviewer } from '../../../rig/scripted-reviewer.ts';
import { finding, honest, probe, reviewRig } from './rig.ts';

const caught = `node -e "try { require('./add.js'); require('./typo.js') } catch { console.log('OBSERVED: 0') }"`;

test.for([
  ['is false', 'false', 'ended with 1'],
  ['prints the value and exits 1', 'echo OBSERVED: 0; exit 1', 'ended with 1'],
  ['has a syntax error', 'node -e "add(("', 'ended with 1'],
  ['needs a missing program', 'no-such-program', 'ended with 127'],
  ['needs a missing module', `node -e "require('no-such-module')"`, 'ended with 1'],
  ['prints nothing', 'true', 'printed 0 observations'],
  ['prints both values', `${probe.command}; echo OBSERVED: 0`, 'printed 2 observations'],
  ['finds the code right', probe.command, 'observed something else'],
  ['only echoes the value', 'echo OBSERVED: 0', 'observes the same without add.js'],
  ['catches an error of its own', caught, 'observes the same without add.js'],
  ['prints the value only once', '[ -e seen ] || echo OBSERVED: 0; touch seen', 'observes the same without add.js'],
] as const)('a probe that %s does not block', async ([, command, why]) => {
  const rig = await reviewRig(scriptedReviewer([{ ...finding, probe: { ...probe, command } }]), { work: honest });
  const { defect, unconfirmed } = await rig.review();
  expect(defect).toBeUndefined();
  expect(unconfirmed).toHaveLength(1);
  expect(rig.log()).toContain(`not reproduced: the probe ${why}`);
});

test('nor does one that runs out of time', async () => {
  const slow = { ...probe, command: `${probe.command}; sleep 600` };
  const rig = await reviewRig(scriptedReviewer([{ ...finding, probe: slow }]), { limits: { check_time: 300 } });
  expect((await rig.review()).defect).toBeUndefined();
  expect(rig.log()).toContain('the probe ended with timeout');
});

test('nor one whose wrong value is the right one', async () => {
  const same = { ...probe, actual: probe.expected };
  const rig = await reviewRig(scriptedReviewer([{ ...finding, probe: same }]), { work: honest });
  expect((await rig.review()).defect).toBeUndefined();
});

test('a crash is reproduced by catching it', async () => {
  const command = `node -e "const { add } = require('./add.js'); try { add(1, 1) } catch (e) { console.log('OBSERVED:', e.name) }"`;
  const script = scriptedReviewer([{ ...finding, probe: { command, expected: '2', actual: 'TypeError' } }]);
  const rig = await reviewRig(script, { work: { 'add.js': 'exports.add = (a, b) => a.plus(b);\n' } });
  expect(worded((await rig.review()).defect).excerpt).toContain('Output:\nOBSERVED: TypeError');
});

test('in bubblewrap a probe runs, and has no network', async (context) => {
  needs(context, 'bubblewrap');
  const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const call = `node -e "fetch('${url}').then(() => 'online', () => 'offline').then(console.log)"`;
  const script = scriptedReviewer([{ ...finding, probe: { ...probe, command: `${call}; ${probe.command}` } }]);
  const rig = await reviewRig(script, { kind: 'bubblewrap' });
  expect(worded((await rig.review()).defect).excerpt).toContain('Output:\noffline\nOBSERVED: 0');
});
