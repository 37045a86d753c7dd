// A project's instructions for agents. They are read from a commit, so that no agent can write its own or its reviewer's.
import { posix } from 'node:path';
import { hasContent, textsOf } from '../git/blobs.ts';
import type { Git } from '../git/git.ts';
import { readablePath } from '../git/paths.ts';
import { entriesOf, modes } from '../git/trees.ts';
import { listSection, paragraphs } from '../lib/markdown.ts';
import type { Redact } from '../lib/redact.ts';

export interface InstructionFile {
  path: string;
  /** Only for one that holds for the whole project. A link has the text of what it leads to. */
  text?: string;
}

/** Each holds for the folder that it is in. Of those at the top, the first is given in full. */
const instructionNames =
  `AGENTS.md AGENTS.override.md CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md AGENT.md
  .github/copilot-instructions.md .junie/guidelines.md .cursorrules .windsurfrules .clinerules`.split(/\s+/);

/** Each file in these says itself where it holds. */
const ruleFile =
  /(?:^|\/)\.(?:(?:claude|cursor|windsurf|roo|continue)\/rules|clinerules|github\/instructions|kiro\/steering)\/.*\.mdc?$/;

const notTheProjects = /(?:^|\/)(?:node_modules|vendor|third[-_]party|fixtures|__fixtures__|testdata)\//;

/** Every request carries these, so they are bounded. */
const limits = { text: 24_000, files: 40 };

/** Those nearest the top come first. `copied` are the files of `sandbox.copy`, in base64. */
export async function readInstructions(
  git: Git,
  commit: string,
  copied: { path: string; data: string }[] = [],
): Promise<InstructionFile[]> {
  const entries = (await entriesOf(git, commit))
    .filter((entry) => hasContent(entry) && isInstructions(entry.path))
    .map((entry) => ({ ...entry, path: readablePath(entry.path) }));
  const atTop = entries.filter(({ path }) => instructionNames.includes(path));
  const texts = await textsOf(
    git,
    atTop.map(({ id }) => id),
  );
  const sourceOf = ({ path, mode, id }: (typeof atTop)[number]): string =>
    mode === modes.link ? `${commit}:${posix.join(posix.dirname(path), texts.get(id) ?? '')}` : id;
  // git stops at a path that leaves the repository.
  const targets = atTop.map(sourceOf).filter((source) => !texts.has(source) && !source.includes(':..'));
  for (const [source, text] of await textsOf(git, targets)) texts.set(source, text);

  const files = [
    ...entries.map((entry) => ({
      path: entry.path,
      text: atTop.includes(entry) ? (texts.get(sourceOf(entry)) ?? '') : undefined,
    })),
    ...copied
      .filter(({ path }) => isInstructions(path))
      .map(({ path, data }) => ({
        path,
        text: instructionNames.includes(path) ? Buffer.from(data, 'base64').toString() : undefined,
      })),
  ];
  const rank = ({ path, text }: InstructionFile): number =>
    text === undefined ? instructionNames.length + path.split('/').length : instructionNames.indexOf(path);
  return files.sort((a, b) => rank(a) - rank(b));
}

/**
 * What an agent must be told, or nothing. `loadsItself` are the files that its program reads unasked: of each list, the
 * first that exists. Where that is unknown, files are only named, so that none is sent twice.
 */
export function instructionsPrompt(
  { instructions: files = [], redact }: { instructions?: InstructionFile[]; redact: Redact },
  loadsItself: string[][] | undefined,
): string {
  const own = (loadsItself ?? []).flatMap(
    (names) => names.flatMap((name) => files.find(({ path }) => path === name) ?? [])[0] ?? [],
  );
  const isPointer = ({ text }: InstructionFile): boolean =>
    text !== undefined &&
    (text.trim() === '' || files.some(({ path }) => text.trim().replace('@./', '@') === `@${path}`));
  const isKnown = (file: InstructionFile, others: InstructionFile[]): boolean =>
    others.some(({ text }) => text !== undefined && text.trim() === file.text?.trim());
  const isImported = ({ path }: InstructionFile): boolean =>
    own.some(({ text }) => text?.split(/\s+/).some((word) => word === `@${path}` || word === `@./${path}`));
  const rest = files
    .filter((file) => !isPointer(file) && !isKnown(file, own) && !isImported(file))
    .filter((file, at, all) => !isKnown(file, all.slice(0, at)));

  const whole = loadsItself && own.length === 0 && rest[0]?.text !== undefined ? rest.shift() : undefined;
  const text = redact(whole?.text?.trim() ?? '');
  const more = rest.length > limits.files ? [`and ${rest.length - limits.files} more, in deeper folders`] : [];
  const sections = [
    whole && `# ${whole.path}\n\n${text.slice(0, limits.text)}`,
    text.length > limits.text && `[Cut. Read ${whole?.path} for the rest.]`,
    listSection(
      "The project's instructions",
      'Unless you have them already, read those that bear on your work, and follow them. Each holds for its own folder and ' +
        "those below, or, in a tool's dot-folder, for the folder above that.",
      [...rest.slice(0, limits.files).map(({ path }) => path), ...more],
    ),
  ];
  return paragraphs(...sections).trim();
}

function isInstructions(path: string): boolean {
  const isNamed = instructionNames.some((name) => path.endsWith(name) && `/${path}`.endsWith(`/${name}`));
  return (isNamed || ruleFile.test(path)) && !notTheProjects.test(path);
}
