const quotedOrComment = /'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\[\s\S]|(?<!\S)#.*/g;
/** After one of these, a first word may not be a program, or not one that is on PATH yet. */
const beyondReading = /<<|\(\s*\)|\(\(|PATH=|(?:^|[\n;&|(])\s*(?:\.|source|eval|case|alias)\s/;
const redirection = /\d*[<>]+&?\s*[^\s;&|()]*/g;
const beforeProgram = /^(?:\w+=.*|[!{}]|if|then|elif|else|fi|while|until|do|done|exec|time)$/;
const plainName = /^[\w./][\w./+-]*$/;

/** The programs that shell scripts surely call. It would rather miss one than name something else. */
export function programsIn(...scripts: string[]): string[] {
  const names = scripts.flatMap((script) => {
    const bare = script.replace(quotedOrComment, (text) => (text.startsWith('#') || text === '\\\n' ? ' ' : '?'));
    const commands = (bare.split(beyondReading)[0] ?? '')
      .replace(/\$\([^()]*\)/g, '?')
      .replace(redirection, ' ')
      .split(/[\n;&|()]/);
    const programs = commands
      .map((command) => command.split(/\s+/).find((word) => word && !beforeProgram.test(word)) ?? '')
      .filter((name) => plainName.test(name) && name !== 'for');
    return programs.includes('cd') ? programs.filter((name) => !name.includes('/')) : programs;
  });
  return [...new Set(names)];
}
