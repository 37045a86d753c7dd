// Tells a helper file that only gained new definitions from one whose old ones may behave differently.

const modifiers = /^(?:(?:export|async|pub|public|static|declare) +)*/;
const keyword =
  /(?:function\*?|def|class|module|func|fn|struct|interface|type|const|let|var|(?:from \S+ )?import) +[{(* ]*/;
const afterKeyword = new RegExp(`${modifiers.source}${keyword.source}(\\w+)`);
/** `exports.name =`, `NAME =` and the shell's `name()`. */
const assigned = /^(?:(?:module\.)?exports\.)?(\w+) *(?:=|\(\) *\{)/;

const comment = /^\s*(\/\/|#( |$)|\/\*((?!\*\/).)*(\*\/\s*)?$|\*( |\/?$))/;
const continuation = /^(\s|[})\]]|end\b)/;

/** The names that `after` defines anew, or undefined if it differs from `before` in anything else. */
export function addedNames(before: string, after: string): string[] | undefined {
  const known = new Set(before.match(/\w+/g));
  const statements = statementsOf(after).map((text) => ({ text, name: nameOf(text) }));
  const added = statements.filter(({ name }) => name !== undefined && !known.has(name));
  const names = added.flatMap(({ name }) => name ?? []);
  // A list of exports may gain the new names.
  const tokens = (texts: string[]): string =>
    (texts.join('\n').match(/\w+|[^\s,]/g) ?? []).filter((token) => !names.includes(token)).join(' ');
  const rest = statements.filter((each) => !added.includes(each)).map(({ text }) => text);
  return tokens(rest) === tokens(statementsOf(before)) ? names : undefined;
}

function nameOf(statement: string): string | undefined {
  const text = statement.replace(/^(@.*\n)+/, '');
  return (afterKeyword.exec(text) ?? assigned.exec(text))?.[1];
}

/** Each starts at the left margin, with its decorators. Comments are left out. */
function statementsOf(source: string): string[] {
  const statements: string[][] = [];
  for (const line of source.split('\n').filter((line) => line.trim() && !comment.test(line))) {
    const open = statements.at(-1);
    if (open && (continuation.test(line) || open.at(-1)?.startsWith('@'))) open.push(line);
    else statements.push([line]);
  }
  return statements.map((lines) => lines.join('\n'));
}
