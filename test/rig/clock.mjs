// Loaded into the real command line with --import. It gives the test its two clocks: see clock.ts.
import { existsSync, readFileSync } from 'node:fs';

const { LIMITS_WAIT_FOR: cue, TIME_IS_IN: timeFile } = process.env;

/** Until the cue, a limit of one second outlasts any test. A clock that stood quite still would never leave zero. */
const slowness = 1000;

if (cue) {
  const real = performance.now.bind(performance);
  let cuedAt;
  performance.now = () => {
    const now = real();
    if (cuedAt === undefined && existsSync(cue)) cuedAt = now;
    return cuedAt === undefined ? now / slowness : cuedAt / slowness + (now - cuedAt);
  };
}

if (timeFile) {
  const real = Date.now;
  let ahead;
  Date.now = () => {
    if (ahead === undefined && existsSync(timeFile)) ahead = Number(readFileSync(timeFile, 'utf8')) - real();
    return real() + (ahead ?? 0);
  };
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
  });
}
