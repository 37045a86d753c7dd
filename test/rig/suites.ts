// Suites that name their tests in TAP, and whose tests fail as a story says.

/** `tests` gives each name a shell condition under which it passes. `$run` counts the suite's runs, from 1. */
export function tapSuite(tests: Record<string, string>) {
  const lines = Object.entries(tests).map(
    ([name, passes], at) =>
      `if ${passes}; then echo "ok ${at + 1} - ${name}"; else echo "not ok ${at + 1} - ${name}"; code=1; fi`,
  );
  const count = 'echo $$ >> "$STAGE/suite"; run=$(grep -n "^$$$" "$STAGE/suite" | tail -1 | cut -d: -f1)';
  return [count, 'code=0', 'echo "TAP version 13"', ...lines, `echo 1..${lines.length}`, 'exit $code'].join('\n');
}

/** A condition that fails in this share of the runs. The same seed fails the same runs. */
export function failsAtRandom(percent: number, seed: number) {
  return `[ $((0x$(echo "${seed} $run" | sha1sum | cut -c1-6) % 100)) -ge ${percent} ]`;
}

export function ids(count: number, prefix = 't') {
  return Array.from({ length: count }, (_, at) => `${prefix}${String(at + 1).padStart(2, '0')}`);
}
