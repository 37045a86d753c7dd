// One call of Maven or Gradle both lints and tests. A draft's tests fail while its lint must pass, so the two are parted.
import { posix } from 'node:path';
import { bounded } from './config.ts';
import type { Called, Caller, Script } from './steps.ts';
import { firstFit, type Kind, replaced, rewriters } from './tools.ts';

const builders = {
  mvn: { file: /(?:^|\/)pom\.xml$/, both: /^(?:verify|install|package)$/, lint: 'verify -DskipTests' },
  gradle: { file: /\.gradle(?:\.kts)?$|\.versions\.toml$/, both: /^:?(?:build|check)$/, lint: 'check -x test' },
};

/** The plugins that check, and for a formatter its goal in Maven and its task in Gradle. */
const plugins: [RegExp, Partial<Record<keyof typeof builders, string>>][] = [
  [/spotless/, { mvn: 'spotless:check', gradle: 'spotlessCheck' }],
  [/spring.javaformat/, { mvn: 'spring-javaformat:validate', gradle: 'checkFormat' }],
  [/fmt-maven-plugin/, { mvn: 'fmt:check' }],
  [/checkstyle|\bpmd\b|spotbugs|detekt|ktlint|animal.sniffer|forbiddenapis|apache-rat/, {}],
];

export const goalKinds: [Kind, RegExp][] = [
  ['release', /deploy|publish|release|sonar|coveralls|upload|jib|^site/i],
  ['benchmark', /jmh|benchmark/i],
  ['network', /japicmp|dependency-?check|versions:/i],
  ['setup', /dependenc|wrapper/i],
  ['format', /spotless|javaformat|fmt:|checkFormat|ktlintCheck/],
  ['lint', /check|lint|detekt|pmd|spotbugs|javadoc|^verify$/i],
  ['test', /(?:^|:)test$|[a-z]Tests?$/],
  ['build', /compile|assemble|classes|jar$|build|package|install/i],
];

const takesValue =
  /^(?:-(?:[DfIlPpsTx]|pl|rf|gs|gt)|--(?:activate-profiles|console|define|exclude-task|file|global-settings|include-build|init-script|log-file|max-workers|project-dir|projects|resume-from|settings|tests|threads|toolchains|warning-mode))$/;
const droppedFlag =
  /^(?:--scan|-V|--show-version|-U|--refresh-dependencies|-o|--offline|--(?:no-)?daemon|clean|cleanTest)$/;

export const goalsOf = (words: string[]): string[] =>
  words.filter((word, n) => n > 0 && !/^["']?[-$]/.test(word) && !takesValue.test(words[n - 1] ?? ''));

export async function jvmBuild({ words: given, folder, files }: Caller): Promise<Called | undefined> {
  const name = given[0]?.includes('mvn') ? 'mvn' : 'gradle';
  const { file, both, lint } = builders[name];
  // These calls are what this function gives, so they are not followed again.
  if (given.at(1) === '--offline' && goalsOf(given).length === 1) return undefined;
  // A daemon would outlive the command.
  const words = [...given.filter((word) => !droppedFlag.test(word)), ...(name === 'gradle' ? ['--no-daemon'] : [])];
  const skips = / -D ?(?:skipTests|maven\.test\.skip)(?:=true)?| -x test\b/;
  const goals = goalsOf(words);
  const rest = words.filter((word) => !goals.includes(word)).join(' ');
  const paths = files.paths.filter((path) => file.test(path) && path.startsWith(folder)).slice(0, 50);
  const build = (await Promise.all(paths.map(files.read))).map(bounded).join('\n');
  if (goals.length === 0) {
    const pom = await files.read(posix.join(folder, 'pom.xml'));
    goals.push(...(/<defaultGoal>([^<]*)/.exec(pom)?.[1]?.match(/(?<!\S)(?!clean\b)\S+/g) ?? []));
  }
  const used = plugins.filter(([pattern]) => pattern.test(build));
  const checks = used.length > 0 ? [lint] : [];
  const [formatCheck] = used.flatMap(([, goal]) => goal[name] ?? []);
  const parted = goals.flatMap((goal) =>
    both.test(goal)
      ? [...checks, ...(goal === 'build' ? ['assemble'] : []), ...(skips.test(rest) ? [] : ['test'])]
      : goal,
  );
  const offline = (command: string): string => command.replace(' ', ' --offline ');
  const scripts = (parted.length > 0 ? parted : goals).map((goal): Script => {
    const online = `${goal === lint ? rest.replace(skips, '') : rest} ${goal}`;
    const isCheck = /lint|format/.test(firstFit(goalKinds, goal.split(' ')[0] ?? '') ?? '');
    // A plugin is downloaded when it first runs.
    return {
      text: offline(online),
      format: goal === lint && formatCheck ? replaced(offline(`${rest} ${formatCheck}`), rewriters) : undefined,
      shown: `${words[0]} ${goal}`,
      folder,
      install: isCheck ? `(${online} || true)` : undefined,
    };
  });
  return { scripts, apart: true };
}
