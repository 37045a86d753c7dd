// A test that looks for words in the source or the manual passes whatever the code does.

import { posix } from 'node:path';
import { isSource } from '../../lib/source-files.ts';
import { callsIn } from '../base-tests/calls.ts';
import type { AddedCode } from './added-code.ts';
import { childAs, contentOf, isString, nodesIn, type Syntax } from './syntax.ts';

export interface ProjectPaths {
  all: ReadonlySet<string>;
  isTest(path: string): boolean;
}

/** The start of a call, up to its arguments. */
const reader =
  /(?:^|[.:])(?:readFile(?:Sync)?|readTextFile(?:Sync)?|read_text|read_bytes|open|ReadFile|read_to_string|include_str!|readString|readAllLines|file_get_contents)$|^(?:Bun\.file|(?:File|IO)\.read(?:lines)?)$/;
const searcher = /^(?:[ef]?grep|rg)$/;
/** Text that is read in order to be run, such as a browser's script or the manual's examples. */
const runsText = /\b(?:eval|runIn\w+Context|new (?:vm\.)?(?:Function|Script)|doctest)\b|(?<!\.)\b(?:exec|compile)\(/;
/** What a path may be built on and still lead into the project. */
const anchor = /__dirname|__file__|__dir__|__FILE__|import\.meta|CARGO_MANIFEST_DIR/;
const builders =
  /^(?:path|posix|os|join|Join|joinpath|resolve|dirname|abspath|expand_path|filepath|Path|Paths|pathlib|File|of|get|parents?|URL|url|meta|fileURLToPath|require|process|cwd|str|concat|env|__\w+)$/;

function isProductText(path: string, { isTest }: ProjectPaths): boolean {
  return (
    (isSource(path) || /\.(?:mdx?|rst|adoc)$/.test(path)) &&
    !isTest(path) &&
    !/(?:^|\/)(?:examples?|samples?)\//.test(path)
  );
}

/** The project's own files that a shell command searches. */
export function searchedBy(script: string, project: ProjectPaths): string[] {
  return callsIn(script, '.')
    .filter(({ words: [program = ''] }) => searcher.test(program))
    .flatMap(({ words, folder }) => words.slice(2).map((word) => posix.join(folder, word)))
    .filter((path) => project.all.has(path) && isProductText(path, project));
}

/** The project's own files whose text the added cases read. */
export function sourceReadBy(code: AddedCode, project: ProjectPaths): string[] {
  const added = code.added.join('\n');
  if (/\.(?:ba)?sh$|\.bats$/.test(code.path)) return searchedBy(added, project);
  if (runsText.test(added)) return [];
  const inspected = [...added.matchAll(/\binspect\.getsource(?:lines)?\(([\w.]+)/g)].map(([, name = '']) => name);
  return [...new Set([...inspected, ...code.addedNodes.flatMap((node) => fileReadBy(node, code, project) ?? [])])];
}

function fileReadBy(node: Syntax, code: AddedCode, project: ProjectPaths): string | undefined {
  const args = node.children.at(-1);
  if (!args || !/^(?:call\w*|\w+_call_expression|\w+_invocation)$/.test(node.type)) return undefined;
  const callee = node.text.slice(0, -args.text.length).trim();
  if (!reader.test(callee) || /['"][wax]b?\+?['"]/.test(args.text)) return undefined;
  const isMethodOfPath =
    /\.(?:read_text|read_bytes|open)$/.test(callee) && !/^(?:io|codecs|fs|File)\.open$/.test(callee);
  const subject = isMethodOfPath ? node.children[0]?.children[0] : args.children.find(({ isNamed }) => isNamed);
  const parts = subject && partsOf(subject, code, 0);
  if (!parts) return undefined;
  const written = posix.join(...parts.filter((part) => !anchor.test(part)).map((part) => part.replace(/^\//, '')));
  // How far up from the test the path starts is not worked out.
  const folders = posix.dirname(code.path).split('/');
  const starts = [...folders.map((_, up) => folders.slice(0, folders.length - up).join('/')), '.'];
  const paths = starts.map((start) => posix.join(start, written)).filter((path) => !path.startsWith('..'));
  const existing = paths.find((path) => project.all.has(path));
  // The task may be to create the file.
  const isToCome = parts.some((part) => anchor.test(part)) && /^\.\.\/|\.md$/.test(written);
  const path = existing ?? (isToCome && !/(?:^|\/)(?:dist|build|out|te?mp)\b/.test(written) ? paths[0] : undefined);
  return path && isProductText(path, project) ? path : undefined;
}

/** The strings from which a path is built. Undefined if anything else goes into it, such as a temporary folder. */
function partsOf(expression: Syntax, code: AddedCode, depth: number): string[] | undefined {
  const parts: string[] = [];
  for (const node of nodesIn(expression).filter(({ isNamed, children }) => isNamed && children.length === 0)) {
    if (isString(node)) parts.push(...contentOf(node).split(/\$?\{(__dirname)\}/));
    else if (anchor.test(node.text) || node.text === 'meta') parts.push('__dirname');
    else if (!builders.test(node.text) && !/^\d+$/.test(node.text)) {
      const value = depth < 3 ? boundTo(node, code) : undefined;
      const inner = value && partsOf(value, code, depth + 1);
      if (!inner) return undefined;
      parts.push(...inner);
    }
  }
  return parts.some((part) => /[{}*]/.test(part)) ? undefined : parts;
}

function boundTo({ text, first }: Syntax, { nodes }: AddedCode): Syntax | undefined {
  const binding = nodes.findLast(
    (node) =>
      node.first <= first &&
      /declarat|assignment|_spec$/.test(node.type) &&
      childAs(node, 'name', 'left', 'pattern')?.text === text,
  );
  return binding && childAs(binding, 'value', 'right');
}
