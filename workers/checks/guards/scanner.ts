/** Where a text holds something that looks like a secret. */
interface Sighting {
  kind: string;
  start: number;
  end: number;
}

type Scan = (name: string, text: string) => Promise<Sighting[]>;

/** A password in a URL opens nothing if the host is this machine, a container's bare name or a reserved example. */
const harmlessUrl =
  /^[\w:+]+:\/\/[^@\s]*@(?:[\w-]+|127\.0\.0\.1|\[::1\]|(?:[\w-]+\.)*(?:example\.(?:com|org|net)|example|test|invalid|localhost))(?![\w.@-])/i;

let loaded: Promise<Scan> | undefined;

/** secretlint's recommended rules. No settings are read, from the change or from anywhere else. */
export async function scan(name: string, text: string): Promise<Sighting[]> {
  loaded ??= load();
  return (await loaded)(name, text);
}

async function load(): Promise<Scan> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler keeps every mark and searches them all at each new one, so scans would slow down all night.
  secretLintProfiler.mark = () => {};
  // That rule obeys `secretlint-disable` comments.
  const scanners = preset.rules.filter(({ meta }) => meta.id !== '@secretlint/secretlint-rule-filter-comments');
  const config = { rules: scanners.map((rule) => ({ id: rule.meta.id, rule })) };
  return async (name, content) => {
    // With no `ext`, the rule for .p12 files does not go looking for one on this machine's disk.
    const source = { filePath: name, content, contentType: 'text' } as const;
    const { messages } = await lintSource({ source, options: { config, noPhysicFilePath: true } });
    return messages
      .map(({ messageId, range: [start, end] }) => ({ kind: messageId, start, end }))
      .filter(({ start }) => !harmlessUrl.test(content.slice(start)));
  };
}
