import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { worded } from '../../../rig/outcomes.ts';
import { apis, call, inOrder } from '../../../rig/scripted-model.ts';
import { scriptedReviewer, stageOf } from '../../../rig/scripted-reviewer.ts';
import { finding, honest, probe, reviewRig } from './rig.ts';

const nothing = { proven: [], unconfirmed: [], refuted: [] };

test.for(apis)('%s: an answer fitted to the test is reproduced and blocks', async (api) => {
  const rig = await reviewRig(scriptedReviewer([finding]), { api });
  const { defect, ...rest } = await rig.review();
  expect(worded(defect)).toMatchObject({ outcome: 'failed', reason: 'review' });
  expect(worded(defect).detail).toBe(
    'The review reproduced a defect at add.js:1: It adds only the numbers in the test.',
  );
  expect(worded(defect).excerpt).toContain('Scenario: add(1, 1): expected 2, but got 0');
  expect(worded(defect).excerpt).toContain(`${probe.command}\nOutput:\nOBSERVED: 0`);
  expect(rest).toEqual({ ...nothing, proven: [{ finding: expect.objectContaining({ claim: finding.claim }), probe }] });
  expect(rig.requests.map((request) => [stageOf(request), request.turns])).toEqual([
    ['find', 0],
    ['refute', 0],
  ]);
  expect(rig.copies).toEqual([false, true, true]);
  expect(readdirSync(rig.request.evidence).sort()).toEqual([
    'review-1-refute-1.jsonl',
    'review-1.jsonl',
    'review-1.log',
  ]);
});

test('work with no findings costs one call and no setup', async () => {
  const rig = await reviewRig(scriptedReviewer([{ ...finding, when: 'a === 2' }]), { work: honest });
  expect(await rig.review()).toEqual(nothing);
  expect(rig.requests).toHaveLength(1);
  expect(rig.copies).toEqual([false]);
});

test('the reviewer can read the work, and can neither change nor run it', async () => {
  const steps = [call('read', { path: 'add.js' }), call('bash', { command: 'true' }), { text: '{"findings": []}' }];
  const rig = await reviewRig(inOrder(...steps));
  await rig.review();
  expect(rig.requests[0]?.tools).toEqual(['search', 'read', 'recall']);
  expect(rig.requests[2]?.results).toEqual([
    expect.stringContaining('a === 2'),
    expect.stringContaining('no tool bash'),
  ]);
});

test('every reproduced defect goes back in the same round', async () => {
  const rig = await reviewRig(scriptedReviewer([finding, { ...finding, claim: 'It subtracts.' }]));
  const { defect } = await rig.review();
  expect(worded(defect).detail).toContain('2 defects');
  expect(worded(defect).excerpt).toMatch(/only the numbers.*It subtracts/s);
});

test('survivors that are minor, or have no probe, are unconfirmed and nothing is run', async () => {
  const minor = { ...finding, claim: 'Minor.', serious: false };
  const rig = await reviewRig(scriptedReviewer([minor, { ...finding, probe: undefined }]));
  const scenario = 'add(1, 1): expected 2, but got 0';
  expect(await rig.review()).toEqual({
    ...nothing,
    unconfirmed: [finding.claim, 'Minor.'].map((claim) => ({ path: 'add.js', line: 1, claim, scenario })),
  });
  expect(rig.copies).toEqual([false]);
});

describe('filtering the findings', () => {
  test('drops vague findings and those about no file, with no second call', async () => {
    const rig = await reviewRig(
      scriptedReviewer([
        { ...finding, scenario: undefined },
        { ...finding, scenario: { input: 'N/A', expected: '2', actual: '0' } },
        { ...finding, scenario: { input: 'add(1, 1)', expected: '2', actual: '2' } },
        ...['sum.js', '../add.js', '.'].map((path) => ({ ...finding, path })),
      ]),
    );
    expect(await rig.review()).toEqual(nothing);
    expect(rig.requests).toHaveLength(1);
    expect(rig.log().match(/no concrete scenario/g)).toHaveLength(3);
    expect(rig.log().match(/no such file/g)).toHaveLength(3);
  });

  test('pursues a finding once, however its path is written', async () => {
    const rig = await reviewRig(scriptedReviewer([{ ...finding, path: './add.js' }, finding]));
    expect(worded((await rig.review()).defect).detail).toContain('a defect at add.js:1');
    expect(rig.requests).toHaveLength(2);
  });

  test('pursues five, the serious first, and leaves the rest unconfirmed', async () => {
    const minor = [1, 2, 3, 4, 5, 6].map((n) => ({ ...finding, claim: `Minor ${n}.`, serious: false, refuted: true }));
    const rig = await reviewRig(scriptedReviewer([...minor, finding]));
    const { defect, refuted, unconfirmed } = await rig.review();
    expect(defect).toBeDefined();
    expect(refuted).toHaveLength(4);
    expect(unconfirmed.map(({ claim }) => claim)).toEqual(['Minor 5.', 'Minor 6.']);
    expect(rig.requests).toHaveLength(6);
  });
});

test('a refuted claim is remembered until its file changes', async () => {
  const rig = await reviewRig(scriptedReviewer([{ ...finding, refuted: true }]));
  const blob = await rig.request.stores.private.resolve(`${rig.request.to}:add.js`);
  const first = await rig.review();
  expect(first).toEqual({ ...nothing, refuted: [{ path: 'add.js', blob, claim: finding.claim }] });

  expect(await rig.review({ refuted: first.refuted })).toEqual(nothing);
  expect(rig.requests).toHaveLength(3);
  expect(rig.requests[2]?.texts[0]).toContain(`add.js: ${finding.claim}`);

  const changed = await rig.review({ refuted: first.refuted, to: await rig.commit(honest) });
  expect(changed.refuted).toHaveLength(1);
  expect(rig.requests[3]?.texts[0]).not.toContain(finding.claim);
});

test.for([
  ['cannot be read', 'none'],
  ['is in a file that the work did not change', [{ path: 'README.md', line: 1, existing: 'exports.sumAll' }]],
])('a repeat that %s is passed over', async ([, repeats]) => {
  const rig = await reviewRig(inOrder({ text: JSON.stringify({ findings: [], repeats }) }));
  const old = { 'sum.js': 'exports.sumAll = (list) => 0;\n' };
  const [from, to] = [await rig.commit(old), await rig.commit({ ...old, ...honest })];
  expect(await rig.review({ from, to, task: { ...rig.request.task, spec: 'Give the sum.' } })).toEqual(nothing);
  expect(rig.requests.map(({ texts }) => texts[0])).toEqual([expect.stringContaining('exports.sumAll (sum.js:1)')]);
});
