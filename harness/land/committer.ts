import type { Git } from '../../workers/git/git.ts';
import { nightjarIdentity } from '../../workers/git/stores.ts';
import type { Project } from '../project/project.ts';
import { isEnabled } from '../project/repository.ts';

/** A key that signs unattended does so at once. One that takes longer is waiting for a passphrase or a touch. */
const signingTime = 10_000;

/** Makes the commits that land: in the user's name where git knows it, and signed where that works unattended. */
export class Committer {
  readonly #git: Git;
  readonly #say: (line: string) => void;
  #signs: boolean;

  constructor({ git, stores, config }: Project, say: (line: string) => void) {
    const identity: NodeJS.ProcessEnv = {};
    for (const role of ['author', 'committer']) {
      for (const part of ['name', 'email'] as const) {
        const variable = `GIT_${role}_${part}`.toUpperCase();
        const configured = config.get(`${role}.${part}`) || config.get(`user.${part}`);
        identity[variable] = process.env[variable] || configured || nightjarIdentity[part];
      }
    }
    // With no display, no window can open to ask for a passphrase.
    const unattended = {
      DISPLAY: undefined,
      WAYLAND_DISPLAY: undefined,
      GPG_TTY: undefined,
      SSH_ASKPASS_REQUIRE: 'never',
    };
    const objects = { GIT_OBJECT_DIRECTORY: `${stores.privateDir}/objects` };
    this.#git = git.with({ env: { ...identity, ...unattended, ...objects }, config: ['i18n.commitEncoding=UTF-8'] });
    this.#signs = isEnabled(config.get('commit.gpgsign'), false);
    this.#say = say;
  }

  async commit(tree: string, parent: string, message: string): Promise<string> {
    const args = ['commit-tree', '-p', parent, tree];
    if (this.#signs) {
      try {
        return await this.#git.text([...args, '-S'], { input: message, timeLimit: signingTime });
      } catch {
        this.#signs = false;
        this.#say('commit.gpgsign is on, but signing does not work unattended, so this run lands unsigned commits.');
      }
    }
    return this.#git.text(args, { input: message });
  }
}
