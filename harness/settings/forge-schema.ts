import type { z } from 'zod';
import { choice, list, mapping, variableName, word } from '../yaml/fields.ts';

/** Where each forge's own tools look for a token, in their order. */
export const usualTokenVariables = {
  github: ['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'],
  gitlab: ['GITLAB_TOKEN'],
  gitea: ['GITEA_TOKEN', 'FORGEJO_TOKEN'],
};

export type ForgeKind = keyof typeof usualTokenVariables;

const site = word.refine(
  (url) => /^https?:\/\/[^\s@?#$]+$/i.test(url) && URL.canParse(url),
  "is not a site's address. Write it like https://git.example.com, with no login or variable.",
);

export const forgeSchema = mapping({
  kind: choice('github', 'gitlab', 'gitea')
    .optional()
    .describe("`gitea` is Forgejo too. Default: what the remote's host tells."),
  url: site.optional().describe("The forge's front page. Default: the remote's host."),
  token_env: variableName
    .optional()
    .describe(
      'The variable that holds the token. Default: `GITLAB_TOKEN`; `GITEA_TOKEN` or `FORGEJO_TOKEN`; or for GitHub ' +
        'what `gh` would use, which is `GH_TOKEN` and its like, or else its login.',
    ),
  label: word
    .refine((label) => !label.includes(','), 'must be one label, with no comma in it.')
    .optional()
    .describe('Open issues with this label are tasks, with the id `issue-N`.'),
  people: list(word.transform((login) => login.replace(/^@/, '')))
    .refine((people) => people.length > 0, 'is empty. Add a login, or remove the key.')
    .optional()
    .describe('The logins of those who may steer. Default: people with write access, where the forge can tell.'),
});

export type ForgeSettings = z.infer<typeof forgeSchema>;

/** Every variable from which the token may be read. */
export function tokenVariables({ kind, token_env }: ForgeSettings = {}): string[] {
  if (token_env) return [token_env];
  return kind ? usualTokenVariables[kind] : Object.values(usualTokenVariables).flat();
}
