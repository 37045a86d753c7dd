// What runners print that says nothing about what went wrong in the project.

const noisyLines = Object.values({
  libraryFrames: [
    /^(?:# )?\s*(?:at )?(?:.* \()?node:[\w/]+:\d+(?::\d+)?\)?(?: \{)?$/,
    /^\s*at .*\/node_modules\/(?:tape|jest-[\w-]+|mocha)\//,
  ],
  passes: [
    /^\s*(?:ok \d|✔ |✓ |--- PASS: |# Subtest: |=== (?:PAUSE|CONT) )|^test .* \.\.\. ok$/,
    /^ok {2}\t|^\? {3}\t|^PASS$/,
  ],
  nodeTest: [
    /^TAP version \d+$|^\s*1\.\.\d+$/,
    /^\s+(?:---|\.\.\.|duration_ms: [\d.]+|type: '\w+'|failureType: '\w+')$/,
    /^[#ℹ] (?:tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) +[\d.]+$/,
  ],
  vitest: [/^ +(?:Start at {2}\d|Duration {2}\d)|^⎯+\[\d+\/\d+\]⎯$/],
  bun: [/^\((?:pass|skip|todo)\) /],
  // Its ERR_PNPM line stays, since it names the package.
  pnpm: [/^Exit status \d+$|^\sELIFECYCLE\s|^\/\S+:$/],
}).flat();

/** What takes more than one line to tell. All of it is go test's. */
const noisyPassages = [
  // A test that printed nothing.
  /^=== RUN .*\n(?==== RUN |FAIL\b)/gm,
  // The runner's own frames in a panic.
  /^(?:created by )?(?:testing\.|runtime\.|panic\().*\n\t\S+\.go:\d+.*\n/gm,
  // Said before and after the line that names the package.
  /^FAIL\n(?=FAIL\t)|(?<=^FAIL\t.*\n)FAIL\n/gm,
];

/** tape's heading of a test, with the passes below it, where nothing else follows. */
const passedTapeTest = /^# .*\n(?:ok \d+ (?!- ).*\n)+(?=# |\n)/gm;

export function withoutNoise(lines: string[]): string[] {
  const kept = lines
    .join('\n')
    .replace(passedTapeTest, '')
    .split('\n')
    .filter((line) => line !== '' && !noisyLines.some((pattern) => pattern.test(line)));
  const text = noisyPassages.reduce((rest, passage) => rest.replace(passage, ''), `${kept.join('\n')}\n`);
  return text.split('\n').filter((line) => line !== '');
}
