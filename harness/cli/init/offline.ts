// CI may download while it checks. Here only `setup` can, so such a command is split in two.
import type { Prepared } from './project-kind.ts';

/** Surefire fetches its runner only once there is a test class to run. */
export const mavenNoTests = "-Dtest='*Test*#none' -Dsurefire.failIfNoSpecifiedTests=false";

/** Runs a check in `setup` only for what it downloads. Its verdict is not setup's. */
export const warmUp = (command: string): string => `(${command} || true)`;

interface Downloader {
  call: RegExp;
  offline(...match: string[]): string;
  install?(...match: string[]): string;
}

const downloaders: Downloader[] = [
  {
    call: /\bgo run ((?:\S+\/)?(?!v\d+@)([\w.-]+)(?:\/v\d+)?@\S+)/g,
    offline: (_, _package, program) => `~/go/bin/${program}`,
    install: (_, name) => `go install ${name}`,
  },
  {
    call: /\b(?:uvx|uv tool run) ((?:--(?:from|with|python)[ =]\S+ )*[^\s-]\S*)/g,
    offline: (_, tool) => `uvx --offline ${tool}`,
    install: (_, tool) => warmUp(`uvx ${tool} --version`),
  },
  {
    call: /(?<![\w./-])(\.\/mvnw|mvn) ([^&|;]*[^&|;\s])/g,
    offline: (_, maven, rest) => `${maven} --offline ${rest.replace(/ ?(?<!\S)(?:-U|--update-snapshots)\b/g, '')}`,
    install: (all) => warmUp(`${all} ${mavenNoTests} -DskipITs`),
  },
  {
    call: /(?<![\w./-])(\.\/gradlew|gradle) ([^&|;]*[^&|;\s])/g,
    offline: (_, gradle, rest) =>
      `${gradle} --no-daemon --offline ${rest.replace(/ ?--(?:no-daemon|daemon|scan|refresh-dependencies)\b/g, '').trim()}`,
  },
];

/** `rewrites`: it changes files, which `setup` must not. */
export function offline(command: string, rewrites = false): Prepared {
  const installs = downloaders.flatMap(({ call, install }) =>
    install ? [...command.matchAll(call)].map((match) => install(...match)) : [],
  );
  return {
    command: downloaders.reduce((text, row) => text.replace(row.call, row.offline), command),
    installs: installs.filter((install) => !rewrites || !install.includes(mavenNoTests)),
  };
}

/** What to run in `setup` for a check that turned out to download something. */
export function onlineForm(command: string): string {
  return warmUp(command.replace(/(gradlew? --no-daemon) --offline/g, '$1 -x test').replace(/ --offline\b/g, ''));
}
