// A second model's opinion of the work. A finding is only a claim, and each stage asks more of it.

import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { readInstructions } from '../../agents/instructions.ts';
import { existingSymbols } from '../../agents/search/existing-symbols.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf, modes } from '../../git/trees.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { Finding, RefutedClaim, ReviewResult } from '../../protocol/review.ts';
import { failingLines } from '../failing-lines.ts';
import { findingsSchema, type Probe, verdictSchema } from './answers.ts';
import { bundleOf } from './bundle.ts';
import { filterClaims, stillRefuted } from './filter-claims.ts';
import { observed, refutePrompt, refuterSystem, reviewerSystem, reviewPrompt } from './prompts.ts';
import { repeatFindings } from './repeats.ts';
import { probeTool, reproduce, wrongObservation } from './reproduce.ts';
import type { ReviewCheckout, ReviewRequest } from './request.ts';
import { Reviewer } from './reviewer.ts';

/** Each costs a conversation and up to two sandboxes. */
const mostPursued = 5;
/** The latest refuted claims are told to the reviewer. All of them are filtered out. */
const mostRecalled = 20;

interface Survivor {
  finding: Finding;
  /** Only for a serious finding. */
  probe?: Probe;
}

interface Defect extends Required<Survivor> {
  output: string;
}

/** Rejects with a Fault, or with the signal's reason, when it has no result. */
export async function review(request: ReviewRequest): Promise<ReviewResult> {
  mkdirSync(request.evidence, { recursive: true });
  const unfixed: Defect[] = [];
  for (const { finding, probe } of request.proven) {
    const wrong = await wrongObservation(request, probe, logOf(request));
    note(request, finding, wrong ? 'reproduced again' : 'no longer reproduced');
    if (wrong) unfixed.push({ finding, probe: { ...probe, actual: wrong.value }, output: wrong.output });
  }
  if (unfixed.length > 0) return { defect: failureFor(unfixed), unconfirmed: [], refuted: [] };

  const { survivors, refuted, partial } = await request.atCopy({ setup: false }, (copy) => argue(request, copy));

  const defects: Defect[] = [];
  const unconfirmed: Finding[] = [];
  for (const { finding, probe } of survivors) {
    const output = probe && (await tryProbe(request, finding, probe));
    if (probe && output) defects.push({ finding, probe, output });
    else unconfirmed.push(finding);
  }
  const proven = defects.map(({ finding, probe }) => ({ finding, probe }));
  return { defect: failureFor(defects), proven, unconfirmed, refuted, partial };
}

/** The stages that only read: find, filter, refute. */
async function argue(
  request: ReviewRequest,
  copy: ReviewCheckout,
): Promise<{ survivors: Survivor[]; refuted: RefutedClaim[]; partial?: string }> {
  const blobs = await blobsOf(request);
  const bundle = await bundleOf(request, blobs);
  const remembered = stillRefuted(request.refuted, blobs);
  const reviewer = new Reviewer(request, copy, await readInstructions(request.stores.private, request.from));

  const existing = await existingSymbols(request.stores.private, request.from, request.task.spec, request.signal);
  const { findings, repeats } = await reviewer.ask({
    system: reviewerSystem,
    prompt: reviewPrompt(request, bundle, remembered.slice(-mostRecalled), existing),
    schema: findingsSchema,
    transcript: `review-${request.round}.jsonl`,
  });

  const { kept, dropped } = filterClaims(findings, blobs, remembered, copy.sandbox.workspace);
  for (const { claim, why } of dropped) note(request, claim, `dropped: ${why}`);

  const survivors: Survivor[] = [];
  const refuted: RefutedClaim[] = [];
  for (const [index, { claim, finding, blob }] of kept.slice(0, mostPursued).entries()) {
    const answer = await reviewer.ask({
      system: refuterSystem,
      prompt: refutePrompt(request, bundle, claim),
      schema: verdictSchema,
      tools: [probeTool(request, logOf(request))],
      transcript: `review-${request.round}-refute-${index + 1}.jsonl`,
    });
    note(request, finding, `${answer.refuted ? 'refuted' : 'stands'}: ${answer.reason}`);
    if (answer.refuted) refuted.push({ path: finding.path, blob, claim: finding.claim });
    else survivors.push({ finding, probe: (claim.serious && answer.probe) || undefined });
  }
  for (const { finding } of kept.slice(mostPursued)) {
    note(request, finding, `not pursued: only the first ${mostPursued} are`);
    survivors.push({ finding });
  }
  for (const finding of await repeatFindings(request, repeats, existing, copy.sandbox.workspace)) {
    note(request, finding, 'not pursued: no command can show a repeat');
    survivors.push({ finding });
  }
  return { survivors, refuted, partial: bundle.partial };
}

/** The probe's output, if it reproduces the finding. */
async function tryProbe(request: ReviewRequest, finding: Finding, probe: Probe): Promise<string | undefined> {
  note(request, finding, `probe: ${probe.command}`);
  const trial = await reproduce(request, probe, finding.path, logOf(request));
  note(request, finding, trial.reproduced ? 'reproduced' : `not reproduced: ${trial.why}`);
  return trial.reproduced ? trial.output : undefined;
}

/** All the defects go back together, since repair rounds are few. */
function failureFor(defects: Defect[]): Failure | undefined {
  const [first] = defects;
  if (!first) return undefined;
  const { path, line, claim } = first.finding;
  const reports = defects.map(({ finding, probe, output }) =>
    [
      headline(finding),
      `Scenario: ${finding.scenario}`,
      `Command:\n${probe.command}`,
      `Output:\n${failingLines(output)}`,
      `It printed "${observed} ${probe.actual}" and should print "${observed} ${probe.expected}".`,
    ].join('\n'),
  );
  const excerpt = reports.join('\n\n');
  return { reason: 'review', problem: { kind: 'defects', count: defects.length, path, line, claim, excerpt } };
}

async function blobsOf({ stores, to }: ReviewRequest): Promise<Map<string, string>> {
  const files = (await entriesOf(stores.private, to)).filter(({ mode }) => mode !== modes.submodule);
  return new Map(files.map(({ path, id }) => [readablePath(path), id]));
}

function headline({ path, line, claim }: Omit<Finding, 'scenario'>): string {
  return `${path}:${line}: ${claim}`;
}

function logOf({ evidence, round }: ReviewRequest): string {
  return join(evidence, `review-${round}.log`);
}

function note(request: ReviewRequest, finding: Omit<Finding, 'scenario'>, fate: string): void {
  appendFileSync(logOf(request), request.redact(`[nightjar] ${headline(finding)}\n[nightjar]   ${fate}\n`));
}
