/** `detail` says what was found and, unless all is well, what to do. Only a problem makes `doctor` exit with 1. */
export interface Finding {
  state: 'ok' | 'warning' | 'problem' | 'skipped';
  detail: string;
}

export const ok = (detail: string): Finding => ({ state: 'ok', detail });
export const warning = (detail: string): Finding => ({ state: 'warning', detail });
export const problem = (detail: string): Finding => ({ state: 'problem', detail });

/** A part cannot be tried, for a reason that another part reports. */
export class Skipped extends Error {}
