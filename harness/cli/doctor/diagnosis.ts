/** `detail` says what was found and, unless all is well, what to do. Only a problem makes `doctor` exit with 1. */
export interface Diagnosis {
  state: 'ok' | 'warning' | 'problem' | 'skipped';
  detail: string;
}

export const ok = (detail: string): Diagnosis => ({ state: 'ok', detail });
export const warning = (detail: string): Diagnosis => ({ state: 'warning', detail });
export const problem = (detail: string): Diagnosis => ({ state: 'problem', detail });

/** A part cannot be checked, for a reason that another part reports. */
export class Skipped extends Error {}
