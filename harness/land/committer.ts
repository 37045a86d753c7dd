import type { Git } from '../../workers/git/git.ts';
import { noteParent } from '../../workers/git/object-cache.ts';
import { nightjarIdentity } from '../../workers/git/stores.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { Fault, outcomeOf } from '../../workers/protocol/faults.ts';
import type { Project } from '../project/project.ts';
import { isEnabled } from '../project/repository.ts';
import { withSignOff } from '../queue/commit-messages.ts';

/** A key that signs unattended does so at once. One that takes longer is waiting for a passphrase or a touch. */
const signingTime = 10_000;

/** Makes the commits that land: in the user's name where git knows it, and signed if `commit.gpgsign` is on. */
export class Committer {
  readonly #git: Git;
  readonly #project: Project;
  readonly signs: boolean;

  constructor(project: Project) {
    const { git, stores, config } = project;
    const identity = identityOf(project);
    // With no display, no window can open to ask for a passphrase.
    const unattended = {
      DISPLAY: undefined,
      WAYLAND_DISPLAY: undefined,
      GPG_TTY: undefined,
      SSH_ASKPASS_REQUIRE: 'never',
    };
    const objects = { GIT_OBJECT_DIRECTORY: `${stores.privateDir}/objects` };
    this.#git = git.with({ env: { ...identity, ...unattended, ...objects }, config: ['i18n.commitEncoding=UTF-8'] });
    // A scratch copy's commits go nowhere.
    this.signs = !project.original && isEnabled(config.get('commit.gpgsign'), false);
    this.#project = project;
  }

  /** If signing fails, so does this: the work then waits for the next run. */
  async commit(tree: string, parent: string, message: string): Promise<string> {
    const commit = await this.#make(this.#git, tree, parent, signedOff(this.#project, message));
    noteParent(commit, parent);
    return commit;
  }

  /** With the author and the message of `original`. */
  async copy(original: string, tree: string, parent: string): Promise<string> {
    const show = ['log', '-1', '--no-show-signature', '--encoding=UTF-8', '--format=%an%n%ae%n%aI%n%B', original];
    const [name, email, date, ...message] = (await this.#project.stores.private.text(show)).split('\n');
    const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    return this.#make(this.#git.with({ env }), tree, parent, `${message.join('\n').trimEnd()}\n`);
  }

  async #make(git: Git, tree: string, parent: string, input: string): Promise<string> {
    const args = ['commit-tree', '-p', parent, tree];
    if (!this.signs) return git.text(args, { input });
    const sign = (): Promise<string> => git.text([...args, '-S'], { input, timeLimit: signingTime });
    // Twice, as a busy gpg-agent fails now and then.
    return sign()
      .catch(sign)
      .catch((error: unknown) => {
        const outcome = outcomeOf(error);
        if (outcome.reason !== 'internal') throw error;
        const excerpt = outcome.excerpt?.trim() || `It did not finish within ${formatDuration(signingTime)}.`;
        const message = 'commit.gpgsign is on, but git could not sign a commit without a prompt.';
        throw new Fault('signing', message, { excerpt, refused: true });
      });
  }
}

/** The message, signed off by the committer if `commit.sign_off` asks for that. */
export function signedOff(project: Project, message: string): string {
  if (!project.settings.commit?.sign_off) return message;
  const { GIT_COMMITTER_NAME, GIT_COMMITTER_EMAIL } = identityOf(project);
  return withSignOff(message, `${GIT_COMMITTER_NAME} <${GIT_COMMITTER_EMAIL}>`);
}

/** As git's variables. */
function identityOf({ config }: Project): NodeJS.ProcessEnv {
  const identity: NodeJS.ProcessEnv = {};
  for (const role of ['author', 'committer']) {
    for (const part of ['name', 'email'] as const) {
      const variable = `GIT_${role}_${part}`.toUpperCase();
      const configured = config.get(`${role}.${part}`) || config.get(`user.${part}`);
      identity[variable] = process.env[variable] || configured || nightjarIdentity[part];
    }
  }
  return identity;
}
