/** Bad usage or settings, which only the user can fix. The message names the cause and the remedy. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
