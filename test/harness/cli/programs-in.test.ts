import { expect, test } from 'vitest';
import { programsIn } from '../../../harness/cli/doctor/sandbox.ts';

test.each([
  ['CI=1 npm ci && uv run pytest 2>&1 | tee out.log', ['npm', 'uv', 'tee']],
  ['echo "a; b\nc" \'d | e\' # f; g\n./test.sh', ['echo', './test.sh']],
  ['if test -e x; then make \\\n all; fi', ['test', 'make']],
  ['for f in a b; do node $(dirname x) more; done', ['node']],
  ['python3 -m venv v && . v/bin/activate && pytest', ['python3']],
  ['cat <<END\nnot a program\nEND', ['cat']],
  ['cd web && ./test.sh; $RUNNER; ~/venv/bin/pip', ['cd']],
])('%j calls %j', (script, programs) => {
  expect(programsIn(script)).toEqual(programs);
});
