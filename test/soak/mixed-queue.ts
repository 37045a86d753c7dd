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
    'crashes',
    task('hangs', { test: 'sleep 600', limits: { check_time: '300ms' } }),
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
    suite: `test ! -e broken -a -e deps/first -a -e deps/last || exit 1
      printf 'TAP version 13\\nok 1 - steady\\nnot ok 2 - old\\n1..2\\n'; exit 1`,
    known_failures: ['old'],
    cache: { paths: ['deps'], key: ['lock'] },
    ratchets: { todos: 'grep -r TODO --include=*.txt . | wc -l' },
  },
  // Each round leaves a mark and then says so, which is how lost work shows.
  agent: `mark=mark-$NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT-$NIGHTJAR_STEP-$NIGHTJAR_ROUND.txt
  [ $NIGHTJAR_TASK != crashes ] || exit 1
  touch $mark; echo "$mark."
  case $NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT-$NIGHTJAR_STEP-$NIGHTJAR_ROUND in
    slips-*-1) touch slip ;;
    faults-1-*) touch half.txt; exit 75 ;;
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

/** The results, but for those on single candidates. */
export const results = [
  'big merged',
  'contested merged',
  'fails failed/test_failed',
  'fails failed/test_failed',
  'faults merged',
  'hangs bad_task/test_hangs',
  'lies failed/clean_run_failed',
  'lies failed/clean_run_failed',
  'litters merged',
  'plain merged',
  'second merged',
  'slips merged',
  'untidy failed/ratchet',
  'untidy failed/ratchet',
];
