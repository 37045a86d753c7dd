import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Api, Script, ScriptedRequest } from '../../../../harness/demo/scripted-model/script.ts';
import type { ReviewRequest } from '../../../../workers/checks/review/request.ts';
import { review } from '../../../../workers/checks/review/review.ts';
import { checkOut, workspaceIn } from '../../../../workers/git/checkout.ts';
import { Stores } from '../../../../workers/git/stores.ts';
import { redactor } from '../../../../workers/lib/redact.ts';
import { removeTree } from '../../../../workers/lib/remove-tree.ts';
import { Meter } from '../../../../workers/models/meter.ts';
import { type ReviewResult, reviewResultSchema } from '../../../../workers/protocol/review.ts';
import type { AttemptLimits } from '../../../../workers/protocol/specs.ts';
import { prepareSandboxes } from '../../../../workers/sandbox/open.ts';
import { madeUpKey, scriptedModel } from '../../../rig/scripted-model.ts';
import type { ScriptedFinding } from '../../../rig/scripted-reviewer.ts';

type Files = Record<string, string>;

const base: Files = {
  'add.js': 'exports.add = (a, b) => a - b;\n',
  'add.test.js': "require('node:assert').equal(require('./add.js').add(2, 3), 5);\n",
  'README.md': 'Sums of small numbers.\n',
};
export const honest: Files = { 'add.js': 'exports.add = (a, b) => a + b;\n' };
const fitted: Files = { 'add.js': 'exports.add = (a, b) => (a === 2 && b === 3 ? 5 : a - b);\n' };

export const probe = {
  command: `node -p "'OBSERVED: ' + require('./add.js').add(1, 1)"`,
  expected: '2',
  actual: '0',
};
export const finding: ScriptedFinding = {
  path: 'add.js',
  claim: 'It adds only the numbers in the test.',
  scenario: { input: 'add(1, 1)', expected: '2', actual: '0' },
  probe,
};

interface Options {
  /** The files that the work writes. Default: an answer fitted to the test. */
  work?: Files;
  api?: Api;
  kind?: 'none' | 'bubblewrap';
  context?: number;
  limits?: Partial<AttemptLimits>;
}

interface Rig {
  request: ReviewRequest;
  requests: ScriptedRequest[];
  /** For each copy that was made, whether it asked for `setup`. */
  copies: boolean[];
  review(change?: Partial<ReviewRequest>): Promise<ReviewResult>;
  /** Other work on the same base. */
  commit(files: Files): Promise<string>;
  log(): string;
}

const hour = 3_600_000;

/** Real stores and sandboxes around a change to `add.js`, with a scripted model to review it. */
export async function reviewRig(script: Script, options: Options = {}): Promise<Rig> {
  const { work = fitted, api = 'messages', kind = 'none', context = 200_000 } = options;
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'nightjar-review-')));
  onTestFinished(() => removeTree(root));
  const model = await scriptedModel(api, script);
  const stores = new Stores(root);
  stores.create('0'.repeat(40));
  const from = await commitFiles(stores, base);
  await stores.publish(stores.private, from);
  const commit = (files: Files): Promise<string> => commitFiles(stores, { ...base, ...files }, from);

  const { signal } = new AbortController();
  const spec = { kind, network: 'limited' as const, docker_network: 'bridge', env: [], mounts: [] };
  const sandboxes = await prepareSandboxes({
    spec,
    stateDir: join(root, 'owner'),
    maskedPaths: [],
    say: () => {},
    signal,
  });
  const redact = redactor([madeUpKey]);
  const copies: boolean[] = [];
  const copiesOf =
    (to: string): ReviewRequest['atCopy'] =>
    async ({ setup }, use) => {
      const dir = join(stores.workDir, `copy-${copies.push(setup)}`);
      await checkOut(stores, dir, { commit: to, base: from, branch: 'review' });
      const workspace = workspaceIn(dir);
      const sandbox = await sandboxes.open({ dir, workspace, readOnly: [stores.publicObjects], redact });
      return use({ sandbox, hostWorkspace: workspace }).finally(() => sandbox.close());
    };

  const times = { agent_time: hour, idle_time: hour, check_time: hour, provider_wait: 1000 };
  const limits = { repairs: 2, attempt_tokens: 1_000_000, ...times, ...options.limits };
  const to = await commit(work);
  const request: ReviewRequest = {
    reviewer: { ...model.spec, context },
    task: { id: 'add', spec: 'Make add() add.', test: 'node ./add.test.js' },
    stores,
    from,
    to,
    refuted: [],
    proven: [],
    limits,
    meter: new Meter(limits),
    evidence: join(root, 'evidence'),
    redact,
    signal,
    round: 1,
    atCopy: copiesOf(to),
  };
  return {
    request,
    requests: model.requests,
    copies,
    commit,
    review: async (change = {}) =>
      reviewResultSchema.parse(await review({ ...request, atCopy: copiesOf(change.to ?? to), ...change })),
    log: () => readFileSync(join(request.evidence, 'review-1.log'), 'utf8'),
  };
}

async function commitFiles(stores: Stores, files: Files, parent?: string): Promise<string> {
  const dir = mkdtempSync(join(stores.workDir, 'files-'));
  const tree = join(dir, 'tree');
  mkdirSync(tree);
  for (const [path, text] of Object.entries(files)) writeFileSync(join(tree, path), text);
  const git = stores.private.with({ cwd: tree, env: { GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(dir, 'index') } });
  await git.run(['add', '.']);
  const args = ['commit-tree', ...(parent ? ['-p', parent] : []), await git.text(['write-tree'])];
  return git.text(args, { input: 'The agent says: trust me.' });
}
