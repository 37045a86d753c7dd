import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Gateway } from '../../../workers/gateway/gateway.ts';
import { checkOut, workspaceIn } from '../../../workers/git/checkout.ts';
import { makeCacheRoot, Stores } from '../../../workers/git/stores.ts';
import { redactorOfVariables } from '../../../workers/lib/redact.ts';
import { removeTree } from '../../../workers/lib/remove-tree.ts';
import { cleanUpSandboxes, prepareSandboxes } from '../../../workers/sandbox/open.ts';
import type { Command, Exit, Sandbox, Sandboxes } from '../../../workers/sandbox/sandbox.ts';
import { copyToPublicStore } from '../../land/public-store.ts';
import { noSuchBranch } from '../../land/target.ts';
import type { Project } from '../../project/project.ts';
import { Skipped } from './diagnosis.ts';
import { remoteTip } from './remote.ts';

interface DoctorOptions {
  /** Whether people may be sent a notice. */
  send: boolean;
  say(line: string): void;
  signal: AbortSignal;
}

/** What the checks share. Its stores and sandboxes are its own, so a run in progress notices nothing. */
export class DoctorContext {
  readonly project: Project;
  readonly options: DoctorOptions;
  readonly redact: (text: string) => string;
  readonly #runStores: Stores;
  #tip?: Promise<string>;
  #published?: Promise<string>;
  #sandboxes?: Promise<Sandboxes>;
  #sandbox?: Promise<Sandbox>;

  constructor(project: Project, options: DoctorOptions) {
    this.#runStores = project.stores;
    // Beside the run's folder: the same disk, and Docker can mount it just as well.
    makeCacheRoot();
    this.project = { ...project, stores: new Stores(mkdtempSync(`${project.stores.dir}.doctor-`)) };
    this.options = options;
    this.redact = redactorOfVariables(project.settings.secrets);
  }

  /** The target's commit. */
  tip(): Promise<string> {
    this.#tip ??= this.#findTip();
    return this.#tip;
  }

  /** The same, once the stores hold all that a checkout needs. */
  published(): Promise<string> {
    this.#published ??= this.tip().then((commit) => copyToPublicStore(this.project, commit).then(() => commit));
    return this.#published;
  }

  sandboxes(): Promise<Sandboxes> {
    const { root, commonDir, logs, stores, settings } = this.project;
    const maskedPaths = [root, commonDir, logs.dir, this.#runStores.dir];
    this.#sandboxes ??= prepareSandboxes({
      ...this.options,
      spec: settings.sandbox,
      stateDir: stores.dir,
      maskedPaths,
    });
    return this.#sandboxes;
  }

  /** Throws Skipped unless the sandbox's workspace holds the project's files. */
  async needCheckout(): Promise<string> {
    return this.published().catch(() => {
      throw new Skipped('It needs a checkout of the branch.');
    });
  }

  /** In the one sandbox that all checks share. Its workspace is empty if the branch cannot be checked out. */
  async run(command: Omit<Command, 'signal'> & Partial<Command>): Promise<Exit> {
    this.#sandbox ??= this.#openShared();
    return (await this.#sandbox).run({ signal: this.options.signal, ...command });
  }

  async close(): Promise<void> {
    const { dir } = this.project.stores;
    await (await this.#sandbox?.catch(() => undefined))?.close();
    await cleanUpSandboxes(dir);
    await removeTree(dir);
  }

  async #findTip(): Promise<string> {
    const { git, settings, branch, targetRef } = this.project;
    if (settings.remote) return remoteTip(this.project, settings.remote, this.options.signal);
    const commit = await git.resolve(targetRef);
    if (!commit) throw noSuchBranch(branch);
    return commit;
  }

  async #openShared(): Promise<Sandbox> {
    // Only the target's own setup, and agents without a key, run here.
    const gateway =
      this.project.settings.sandbox.network === 'allowlist'
        ? new Gateway({ learns: true, hosts: { used: [], blocked: [] } })
        : undefined;
    return (await this.openSandbox('trial', gateway)).sandbox;
  }

  /** With a checkout of its own. The caller closes it. */
  async openSandbox(name: string, gateway: Gateway | undefined): Promise<{ sandbox: Sandbox; hostWorkspace: string }> {
    const sandboxes = await this.sandboxes().catch(() => {
      throw new Skipped('It needs a sandbox that works.');
    });
    const { stores, branch } = this.project;
    const dir = join(stores.workDir, name);
    const workspace = workspaceIn(dir);
    const commit = await this.published().catch(() => undefined);
    if (commit) await checkOut(stores, dir, { commit, base: commit, branch });
    else mkdirSync(workspace, { recursive: true });
    const readOnly = commit ? [stores.publicObjects] : [];
    const sandbox = await sandboxes.open({
      dir: join(dir, 'sandbox'),
      workspace,
      readOnly,
      redact: this.redact,
      gateway,
    });
    return { sandbox, hostWorkspace: workspace };
  }
}
