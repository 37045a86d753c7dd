import type { AgentContext } from '../agent.ts';
import { Files } from './files.ts';
import { OutputStore } from './output-store.ts';
import { Seen } from './seen.ts';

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
  files: Files;
  seen: Seen;
  shelf: OutputStore;
  /** The most that one result may hold, in characters. */
  page: number;
}

export function createToolContext(context: AgentContext, window: number, savings: Savings): ToolContext {
  // At three characters to a token, a page is at most a ninth of the window.
  const page = Math.min(largestPage, Math.floor(window / 3));
  return { context, savings, files: new Files(context), seen: new Seen(), shelf: new OutputStore(), page };
}
