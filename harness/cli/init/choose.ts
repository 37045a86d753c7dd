// Goes through a plan, and decides from each verdict what to write, to try next or to leave out. It starts no process.
import { type Candidate, type Check, inTurn, type Plan, type ProjectPlan } from './plan.ts';
import { type Key, lacksFile, namingFailures, type Verdict } from './verdict.ts';

/** What `setup` commands make stays for all later ones. What others write is undone. */
export type Try = (key: Key, command: string, knownFailures?: string[]) => Promise<Verdict>;

export interface Remark {
  /** A command, or a step as CI has it. */
  text: string;
  why: string;
  /** The key line of its output. */
  line?: string;
}

export interface Chosen {
  setup: string[];
  suite: string[];
  lint: string[];
  format: string[];
  knownFailures: string[];
  /** What the main project's tests need first. */
  builds: string[];
  /** Those that have a command here. */
  projects: ProjectPlan[];
  leftOut: Remark[];
  untried: Remark[];
  /** They are written all the same: nothing better was found, or it is the target that is at fault. */
  failing: (Remark & { key: Key; excerpt: string })[];
}

interface Tried extends Candidate {
  verdict: Verdict;
}

/** More would be a suite that does not work here, and not a few tests that do not. */
const excusable = { most: 25, share: 0.1 };
const mostTries = 5;
const ofOneTool = /\|\| true\)|~\/tools\//;

const whole = ({ builds, command }: Candidate): string => inTurn([...builds, command]);
const testsPassed = (verdict: Verdict): number => (verdict.kind === 'red' ? (verdict.passed ?? 0) : 0);
/** Without what says which installed copy of its tool runs. */
const anyCopy = (command: string): string => command.replace(/^\. \S+ && |^uv run --no-sync |^\S*\/bin\//, '');
const stands = ({ kind }: Verdict): boolean => kind === 'passed' || kind === 'untried';
/** Runs a check in `setup`, only for what it downloads. Its verdict is not setup's. */
const forDownloads = (command: string): string => `(${command.replace(/ --offline\b/g, '')} || true)`;

/** The same command with a build, without one, or made to name its failures. Undefined if none of these is new and may help. */
function otherWay(plan: ProjectPlan, key: Key, { verdict, ...tried }: Tried, earlier: Tried[]): Candidate | undefined {
  if (key === 'format' || verdict.kind === 'passed' || verdict.kind === 'untried') return undefined;
  if (verdict.kind === 'unfit' && verdict.lacks === 'network' && tried.builds.length === 0) return undefined;
  const ranTests = testsPassed(verdict) > 0;
  const ways = [
    !ranTests && { ...tried, builds: tried.builds.length > 0 ? [] : plan.builds },
    ranTests && tried.builds.length === 0 && lacksFile.test(verdict.excerpt) && { ...tried, builds: plan.builds },
    ranTests && { ...tried, command: namingFailures(tried.command, verdict) },
  ];
  return ways.find((way) => way && !earlier.some((each) => whole(each) === whole(way))) || undefined;
}

/** Two runners on one file. Tests that run again with other flags or settings may show more, and are kept. */
function runSameTests(...both: Tried[]): boolean {
  const [a, b] = both.map(({ command, verdict }) => ({
    file: / [\w/]+\.py$/.exec(command)?.[0],
    passed: verdict.kind === 'passed' && verdict.passed,
  }));
  return Boolean(a?.file && a.passed) && a?.file === b?.file && a?.passed === b?.passed;
}

export function choose(plan: Plan, tryOut: Try): Promise<Chosen> {
  return new Chooser(plan, tryOut).choose();
}

class Chooser {
  readonly #plan: Plan;
  readonly #try: Try;
  readonly #chosen: Chosen = {
    setup: [],
    suite: [],
    lint: [],
    format: [],
    knownFailures: [],
    builds: [],
    projects: [],
    leftOut: [],
    untried: [],
    failing: [],
  };
  /** In the order in which they ran. */
  readonly #installs = new Map<string, { plan: ProjectPlan; verdict: Verdict; isNeeded?: boolean }>();
  /** Installs for one command alone, which no other can come to rely on. */
  readonly #particular = new Set<string>();

  /** The lint commands that passed, each with the number of installs until then. */
  readonly #passedLint = new Map<string, number>();

  constructor(plan: Plan, tryOut: Try) {
    this.#plan = plan;
    this.#try = tryOut;
  }

  async choose(): Promise<Chosen> {
    const { projects, leftOut } = this.#plan;
    const chosen = this.#chosen;
    const [main] = projects;
    const ready: ProjectPlan[] = [];
    // What is most needed comes first, in case time runs out.
    for (const plan of projects) if (await this.#setUp(plan, plan === main)) ready.push(plan);
    for (const plan of ready) await this.#suite(plan, plan === main);
    for (const plan of ready) for (const check of plan.lints) await this.#lint(plan, check);
    for (const plan of ready)
      if (plan.usualFormat && chosen.format.length === 0) await this.#format(plan, plan.usualFormat);

    await this.#tryLintAgain();

    const later = chosen.untried.splice(0);
    for (const [command, { verdict, isNeeded }] of this.#installs)
      if (isNeeded) this.#write('setup', [command], verdict);
    chosen.untried.push(...later);
    chosen.projects = projects.filter((plan) => chosen.projects.includes(plan));
    chosen.leftOut.push(...leftOut);
    return chosen;
  }

  /** Returns whether the project's checks are to be written. */
  async #setUp(plan: ProjectPlan, isMain: boolean): Promise<boolean> {
    const [first] = plan.setups;
    if (first === undefined) return true;
    for (const setup of plan.setups) {
      const verdict = await this.#install(plan, setup);
      if (stands(verdict)) return true;
      // The first may fail in a script that fetches a browser. If the second cannot download either, no other will.
      if (setup !== first && verdict.kind === 'unfit' && verdict.lacks === 'network') break;
    }
    const verdict = await this.#install(plan, first);
    if (isMain) this.#installs.set(first, { plan, verdict, isNeeded: true });
    else {
      const { kind, folder } = plan.project ?? {};
      const name = `the ${kind?.name} project in ${folder || '.'}/`;
      this.#leaveOut(name, verdict, `\`${first}\` fails: `);
      for (const { step } of [...plan.tests, ...plan.lints])
        if (step) this.#chosen.leftOut.push({ text: step.text, why: `it needs ${name}` });
    }
    return isMain;
  }

  async #install(plan: ProjectPlan, command: string): Promise<Verdict> {
    const known = this.#installs.get(command) ?? { plan, verdict: await this.#run(plan, 'setup', command) };
    this.#installs.set(command, known);
    return known.verdict;
  }

  async #run(plan: ProjectPlan, key: Key, command: string, known?: string[]): Promise<Verdict> {
    const isBroken = [...this.#installs.values()].some(
      (each) => each.plan === plan && each.isNeeded && !stands(each.verdict),
    );
    return isBroken ? { kind: 'untried', why: '`setup` fails' } : this.#try(key, command, known);
  }

  async #suite(plan: ProjectPlan, isMain: boolean): Promise<void> {
    const failed: (Tried & { text: string })[] = [];
    let taken: Tried | undefined;
    const take = (tried: Tried): void => {
      if (isMain && !taken) this.#chosen.builds = tried.builds;
      taken ??= tried;
      this.#take(plan, 'suite', tried);
    };
    for (const check of [...plan.tests, ...(plan.usualTests ? [plan.usualTests] : [])]) {
      if (check.step ? await this.#plan.isCovered(check.step, this.#chosen.suite) : taken) continue;
      const same = failed.filter(({ verdict }) => testsPassed(verdict) > 0).map(({ command }) => command);
      if (!check.step && (await this.#plan.isCovered(check.candidates[0], same))) continue;
      const candidates = check.candidates.filter(({ command }) => !failed.some((each) => each.command === command));
      const tried = await this.#excuse(plan, await this.#best(plan, 'suite', candidates));
      if (!tried) continue;
      const text = check.step?.text ?? tried.command;
      if (tried.verdict.kind === 'untried' && taken?.verdict.kind === 'passed')
        // A suite that is known to pass is not risked for it.
        this.#leaveOut(text, tried.verdict, 'it is untried: ');
      else if (taken && runSameTests(taken, tried))
        this.#chosen.leftOut.push({ text, why: 'the suite has the same tests' });
      else if (stands(tried.verdict)) take(tried);
      else failed.push({ ...tried, text });
    }
    // Without its tests, changes to the main project would land unchecked.
    const kept = isMain && !taken ? (failed.find(({ verdict }) => verdict.kind === 'red') ?? failed[0]) : undefined;
    if (kept) take(kept);
    for (const each of failed) if (each !== kept) this.#leaveOut(each.text, each.verdict);
  }

  /** A few tests that fail on the target become `known_failures`, if the suite is then seen to pass. */
  async #excuse(plan: ProjectPlan, tried: Tried | undefined): Promise<Tried | undefined> {
    if (tried?.verdict.kind !== 'red') return tried;
    const most = Math.min(excusable.most, (tried.verdict.passed ?? 0) * excusable.share);
    const found = new Set<string>();
    let verdict: Verdict = tried.verdict;
    // A flaky test may fail only in the second run.
    for (let round = 0; round < 2 && verdict.kind === 'red' && verdict.tests; round += 1) {
      for (const name of verdict.tests) found.add(name);
      if (found.size > most) break;
      verdict = await this.#run(plan, 'suite', whole(tried), [...this.#chosen.knownFailures, ...found]);
    }
    if (!stands(verdict)) return tried;
    this.#chosen.knownFailures.push(...found);
    return { ...tried, verdict };
  }

  async #lint(plan: ProjectPlan, { step, candidates, formats = [] }: Check): Promise<void> {
    const { suite, lint } = this.#chosen;
    if (step?.role === 'build' && (await this.#plan.isCovered(step, [...suite, ...lint]))) return;
    const isWritten = candidates.some(({ command }) => [...suite, ...lint].map(anyCopy).includes(anyCopy(command)));
    const tried = isWritten ? undefined : await this.#best(plan, 'lint', candidates);
    if (tried?.verdict.kind === 'unfit') return this.#leaveOut(step?.text ?? tried.command, tried.verdict);
    if (tried) this.#take(plan, 'lint', tried);
    if (tried?.verdict.kind === 'passed') this.#passedLint.set(whole(tried), this.#installs.size);
    if (formats.some(({ command }) => this.#chosen.format.includes(command))) return;
    const rewrite = await this.#best(plan, 'format', formats);
    if (rewrite && stands(rewrite.verdict)) this.#take(plan, 'format', rewrite);
    else if (rewrite) this.#leaveOut(rewrite.command, rewrite.verdict);
  }

  /** A later install may have brought files that a linter reads. It would then be red in every run, and hold nobody up. */
  async #tryLintAgain(): Promise<void> {
    const lastNeeded = [...this.#installs.values()].findLastIndex(({ isNeeded }) => isNeeded);
    for (const [command, installs] of this.#passedLint) {
      const verdict = installs <= lastNeeded && (await this.#try('lint', command));
      if (verdict && !stands(verdict)) this.#write('lint', [command], verdict);
    }
  }

  /** Nothing shows that the project keeps to it, unless it leaves the target as it is. */
  async #format(plan: ProjectPlan, command: string): Promise<void> {
    const verdict = await this.#run(plan, 'format', command);
    if (verdict.kind !== 'passed')
      this.#leaveOut(command, verdict, verdict.kind === 'untried' ? 'it is untried: ' : '');
    else if (verdict.rewrote) this.#chosen.leftOut.push({ text: command, why: 'it rewrites files that are committed' });
    else this.#take(plan, 'format', { command, installs: [], builds: [], verdict });
  }

  /** The first that stands, of the candidates and of the remedies that their failures suggest. Else the one that got furthest. */
  async #best(plan: ProjectPlan, key: Key, candidates: Candidate[]): Promise<Tried | undefined> {
    const all: Tried[] = [];
    for (const first of candidates) {
      let next: Candidate | undefined = first;
      for (let count = 0; next && count < mostTries; count += 1) {
        const tried = await this.#withInstalls(plan, key, next);
        if (tried.mustPass && tried.verdict.kind !== 'passed') break;
        if (stands(tried.verdict)) return tried;
        all.push(tried);
        next = (await this.#withMoreInstalled(plan, key, tried)) ?? otherWay(plan, key, tried, all);
      }
      // Another command would meet the same failing tests.
      if (all.some(({ verdict }) => testsPassed(verdict) > 0)) break;
    }
    const red = all.filter(({ verdict }) => verdict.kind === 'red');
    const furthest = red.reverse().sort((a, b) => testsPassed(b.verdict) - testsPassed(a.verdict))[0];
    const plain = red.findLast(({ builds }) => builds.length === 0);
    if (furthest) return testsPassed(furthest.verdict) > 0 ? furthest : (plain ?? furthest);
    return all.findLast((each) => whole(each) === whole(all[0] ?? each));
  }

  /** An install that fails may not have been needed. If it was, it is the cause to tell. */
  async #withInstalls(plan: ProjectPlan, key: Key, candidate: Candidate): Promise<Tried> {
    let cause: Verdict | undefined;
    for (const install of candidate.installs) {
      const verdict = await this.#install(plan, install);
      if (verdict.kind === 'unfit') cause = { ...verdict, lacks: undefined, why: `its install fails: ${verdict.why}` };
    }
    const verdict = await this.#run(plan, key, whole(candidate));
    const isLacking = verdict.kind === 'unfit' && !verdict.lacks;
    return { ...candidate, verdict: (isLacking && cause) || verdict };
  }

  async #withMoreInstalled(plan: ProjectPlan, key: Key, { verdict, ...tried }: Tried): Promise<Candidate | undefined> {
    if (verdict.kind !== 'unfit' || !verdict.lacks) return undefined;
    const { lacks, name } = verdict;
    const offers = lacks !== 'network' ? await plan.provide(name) : key === 'lint' ? [forDownloads(tried.command)] : [];
    for (const install of offers.filter((each) => !this.#installs.has(each)).slice(0, mostTries)) {
      if (name && install.includes(name)) this.#particular.add(install);
      if (stands(await this.#install(plan, install))) return { ...tried, installs: [...tried.installs, install] };
    }
    return undefined;
  }

  #take(plan: ProjectPlan, key: Exclude<Key, 'setup'>, tried: Tried): void {
    this.#chosen.projects.push(plan);
    // It may rely on whatever has been installed for its project so far.
    for (const [command, install] of this.#installs) {
      const mayRely = install.plan === plan && !this.#particular.has(command) && !ofOneTool.test(command);
      if (stands(install.verdict) && (mayRely || tried.installs.includes(command))) install.isNeeded = true;
    }
    this.#write(key, key === 'suite' ? [...tried.builds, tried.command] : [whole(tried)], tried.verdict);
  }

  #write(key: Key, commands: string[], verdict: Verdict): void {
    const { untried, failing, [key]: written } = this.#chosen;
    written.push(...commands.filter((command) => !written.includes(command)));
    const text = inTurn(commands);
    if (verdict.kind === 'untried') untried.push({ text, why: verdict.why });
    else if (verdict.kind !== 'passed')
      failing.push({ key, text, why: verdict.why, line: verdict.line, excerpt: verdict.excerpt });
  }

  #leaveOut(text: string, verdict: Verdict, lead = ''): void {
    if (verdict.kind === 'passed') return;
    const line = verdict.kind === 'untried' ? undefined : verdict.line;
    this.#chosen.leftOut.push({ text, why: `${lead}${verdict.why}`, line });
  }
}
