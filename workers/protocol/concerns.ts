// Why a change that passed its checks needs a person. workers/checks/guards/concerns.ts has the rules.
import { z } from 'zod';

export type Cause =
  | 'deleted'
  | 'emptied'
  | 'rewritten'
  | 'widespread'
  | 'unignored'
  | 'published'
  | 'licence'
  | 'link'
  | 'not_executable'
  | 'install_script'
  | 'package_source'
  | 'locked_version'
  | 'inline_tests'
  | 'lint_settings'
  | 'left_out'
  | 'taken_number'
  | 'trick';

/** In the log the cause is any string, so that one from a later release can still be read. */
export const concernSchema = z.object({ cause: z.string(), text: z.string() });

export interface Concern {
  cause: Cause;
  /** One sentence, which names the files. */
  text: string;
}
