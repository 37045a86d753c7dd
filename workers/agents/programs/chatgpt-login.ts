// Of a ChatGPT login, Codex gets the access token alone. A refresh token works once, so a copy that was used in a
// sandbox would sign the user out.
import { z } from 'zod';
import { parseJson } from '../../lib/json.ts';
import { Fault } from '../../protocol/outcomes.ts';
import type { ProgramAgentSpec } from '../../protocol/specs.ts';

const claimsSchema = z.object({
  exp: z.number(),
  'https://api.openai.com/auth': z.object({ chatgpt_account_id: z.string() }),
});

/** The account of an access token, or undefined for an API key. */
export function chatGptLogin({ name, key_env }: ProgramAgentSpec, credential: string): { account: string } | undefined {
  if (credential.startsWith('{')) {
    throw new Fault('auth', `${key_env} holds a whole login. Give agent ${name} only its tokens.access_token.`);
  }
  const payload = Buffer.from(credential.split('.')[1] ?? '', 'base64url');
  const claims = claimsSchema.safeParse(parseJson(payload.toString())).data;
  if (!claims) return undefined;
  if (claims.exp * 1000 <= Date.now()) {
    throw new Fault(
      'auth',
      `The ChatGPT login of agent ${name} has expired: run codex login, and set ${key_env} anew.`,
    );
  }
  return { account: claims['https://api.openai.com/auth'].chatgpt_account_id };
}
