import type { AgentContext } from '../agent.ts';
import { OutputStore } from './output-store.ts';
import { SeenFiles } from './seen-files.ts';
import { WorkspaceFiles } from './workspace-files.ts';

/** The ways in which the agent keeps its context small. The replay benchmark measures each by switching it. */
export interface Savings {
  /** A re-read returns only unseen lines or a diff. */
  rereads: boolean;
  /** Large results are cut, and the rest can be recalled. */
  cuts: boolean;
  /** Search gives the best places instead of every matching line. */
  ranking: boolean;
}

export const allSavings: Savings = { rereads: true, cuts: true, ranking: true };

/** In characters: about 600 lines of code, which is more than most files have. */
const largestPage = 24_000;

/** What tools work with. */
export interface ToolContext {
  context: AgentContext;
  savings: Savings;
  files: WorkspaceFiles;
  seen: SeenFiles;
  outputs: OutputStore;
  /** The most that one result may hold, in characters. */
  pageSize: number;
}

export function createToolContext(context: AgentContext, window: number, savings: Savings): ToolContext {
  // At three characters to a token, a page is at most a ninth of the window.
  const pageSize = Math.min(largestPage, Math.floor(window / 3));
  return {
    context,
    savings,
    files: new WorkspaceFiles(context),
    seen: new SeenFiles(),
    outputs: new OutputStore(),
    pageSize,
  };
}
