// What counts as source code, and what nightjar knows of each language.
import { posix } from 'node:path';

interface Language {
  /** With spaces between them. */
  extensions: string;
  /** Its name in tree-sitter. */
  grammar?: string;
  /** What a mutant returns in place of a value. */
  nothing?: string;
  /** How it negates a condition, if not with `!`. */
  not?: string;
  /** The parts of a file that are code, where the rest is markup. */
  code?: RegExp;
}

const scripts = /(?<=<script\b(?:"[^"]{0,200}"|[^">]){0,200}>)[\s\S]*?(?=<\/script>)|(?<=^---\r?\n)[\s\S]*?(?=\n---)/g;

const languages: Language[] = [
  { extensions: 'js jsx mjs cjs', grammar: 'javascript', nothing: 'null' },
  { extensions: 'ts mts cts', grammar: 'typescript', nothing: 'null' },
  { extensions: 'tsx', grammar: 'tsx', nothing: 'null' },
  { extensions: 'vue svelte astro', nothing: 'null', code: scripts },
  { extensions: 'py', grammar: 'python', nothing: 'None', not: 'not ' },
  { extensions: 'pyx', nothing: 'None', not: 'not ' },
  { extensions: 'rb', grammar: 'ruby', nothing: 'nil' },
  { extensions: 'php', grammar: 'php', nothing: 'null' },
  { extensions: 'lua', nothing: 'nil', not: 'not ' },
  { extensions: 'ex exs', nothing: 'nil' },
  { extensions: 'go', grammar: 'go' },
  { extensions: 'rs', grammar: 'rust' },
  { extensions: 'java', grammar: 'java' },
  { extensions: 'cs', grammar: 'c-sharp' },
  { extensions: 'c cc cpp cxx h hh hpp', grammar: 'cpp' },
  { extensions: 'sh bash', grammar: 'bash' },
  { extensions: 'kt kts scala groovy swift m mm dart zig sol pl pm r R jl ps1' },
  { extensions: 'erl hs ml fs elm clj cljs cljc gleam nim', not: 'not ' },
];

const byExtension = new Map(languages.flatMap((row) => row.extensions.split(' ').map((each) => [`.${each}`, row])));

export function languageOf(path: string): Language | undefined {
  return byExtension.get(posix.extname(path));
}

/** Declarations and minified files are not: nobody writes behaviour there. */
export function isSource(path: string): boolean {
  return languageOf(path) !== undefined && !/\.(?:d|min)\.\w+$/.test(path);
}

/** With their dots. */
export const parsedExtensions = [...byExtension].flatMap(([extension, { grammar }]) => (grammar ? extension : []));
