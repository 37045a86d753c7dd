// A task of each kind. What becomes of each is the same however often the night is killed.
import { honest, task } from '../rig/night.ts';

const steps = ['one', 'two', 'three'].map((name) => ({ spec: `Create ${name}.`, test: `test -e ${name}` }));

export const mixedQueue = {
  tasks: [
    'plain',
    'slips',
    'faults',
    'litters',
    'untidy',
    task('second', { needs: 'plain' }),
    task('fails', { test: 'false' }),
    task('lies', { test: 'test -e ignored' }),
    task('big', { test: 'test -e three', steps }),
    task('contested', { candidates: 3 }),
    task('doomed', { candidates: 2, test: 'false' }),
  ],
  files: { '.gitignore': 'ignored\n', mine: 'old\n', lock: '1\n' },
  settings: {
    workers: 2,
    limits: { repairs: 1 },
    // The suite fails on half a cache entry.
    setup: 'mkdir deps; touch deps/first; sleep 0.1; touch deps/last',
    suite: 'test ! -e broken -a -e deps/first -a -e deps/last',
    cache: { paths: ['deps'], key: ['lock'] },
    ratchets: { todos: 'grep -r TODO --include=*.txt . | wc -l' },
  },
  // Each round leaves a mark and then says so, which is how lost work shows.
  agent: `mark=mark-$NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT-$NIGHTJAR_STEP-$NIGHTJAR_ROUND
  touch $mark; echo "$mark."
  case $NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT-$NIGHTJAR_STEP-$NIGHTJAR_ROUND in
    slips-*-1) touch slip ;;
    faults-1-*) touch half; exit 75 ;;
    litters-*) setsid sleep 600 & sleep 0.3; ${honest} ;;
    lies-*) touch ignored; ${honest} ;;
    untidy-*) echo TODO > untidy.txt ;;
    big-*-1-?) touch one broken ;;
    big-*-2-?) test -e one && touch two ;;
    big-*-3-?) test -e two && touch three; rm -f broken ;;
    contested-1-*) touch wrong ;;
    *) ${honest} ;;
  esac`,
};

/** The verdicts, but for those on single candidates. */
export const verdicts = [
  'big merged',
  'contested merged',
  'fails failed/test_failed',
  'fails failed/test_failed',
  'faults merged',
  'lies failed/clean_run_failed',
  'lies failed/clean_run_failed',
  'litters merged',
  'plain merged',
  'second merged',
  'slips merged',
  'untidy failed/ratchet',
  'untidy failed/ratchet',
];
