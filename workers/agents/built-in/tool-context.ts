import type { AgentContext } from '../agent.ts';
import { OutputStore } from './output-store.ts';
import { SeenFiles } from './seen-files.ts';
import { WorkspaceFiles } from './workspace-files.ts';

/** In characters: about 600 lines of code, which is more than most files have. */
const largestPage = 24_000;

/** What tools work with. */
export interface ToolContext {
  context: AgentContext;
  files: WorkspaceFiles;
  seen: SeenFiles;
  outputs: OutputStore;
  /** The most that one result may hold, in characters. */
  pageSize: number;
}

export function createToolContext(context: AgentContext, window: number): ToolContext {
  // At three characters to a token, a page is at most a ninth of the window.
  const pageSize = Math.min(largestPage, Math.floor(window / 3));
  return {
    context,
    files: new WorkspaceFiles(context),
    seen: new SeenFiles(),
    outputs: new OutputStore(),
    pageSize,
  };
}
