// Setup or the suite may fail only because a sandbox is not the user's shell. This guesses which difference it is.

import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { matcher } from '../../workers/checks/globs.ts';
import { namesIn } from '../../workers/lib/files.ts';
import { installedNodes, isVersionOf, nodeNamedIn } from '../../workers/sandbox/project-node.ts';
import type { Project } from '../project/project.ts';
import { ignoredAmong } from '../project/repository.ts';
import { pathsMentioned } from './advice/mentioned-paths.ts';

interface BaseFailure {
  project: Project;
  output: string;
}

/** Settings under HOME, each with the words that a failure for want of it has. */
const homeFiles: Record<string, RegExp> = {
  '.config/mise': /\bmise\b/,
  '.tool-versions': /\basdf\b|No version is set/,
  '.npmrc': /\b(npm|pnpm|yarn)\b[\s\S]*\bE?40[134]\b|ERR_PNPM_FETCH_40/i,
  '.config/pip': /No matching distribution|\bpip\b[\s\S]*\b40[13]\b/,
  '.netrc': /could not read Username|\b401\b/,
  '.m2/settings.xml': /Could not (resolve dependencies|transfer artifact)/,
  '.cargo/config.toml': /registry index was not found|failed to get `.*` as a dependency/,
};

/** Programs that a tool downloads: the words that it says without one, and the command that gets it. */
const downloads: Record<string, RegExp> = {
  'npx playwright install':
    /Executable doesn't exist at .*ms-playwright[\s\S]*\b(npx|pnpm exec|yarn) playwright install/,
  'playwright install': /Executable doesn't exist at .*ms-playwright[\s\S]*║ +playwright install/,
  'npx puppeteer browsers install': /Could not find (Chrome|Firefox)\S* \(/,
  'npx cypress install': /No version of Cypress is installed|Cypress binary is missing/,
};

const refused = /ECONNREFUSED|Connection refused|(?:could not|couldn't|failed to) connect/i;
const localPort = /(?:localhost|127\.0\.0\.1|::1)\W{1,8}(?:port\W{0,2})?(\d{4,5})\b|\bport (\d{4,5})\b/;
const offline = /ENOTFOUND|EAI_AGAIN|ENETUNREACH|Network is unreachable|name resolution|Could not resolve host/i;
/** Every shell has these, and so has a sandbox. */
const everyday = /^(HOME|PATH|PWD|USER|SHELL|TERM|LANG|TMPDIR|EDITOR|NIGHTJAR_\w+)$/;

const causes: ((failure: BaseFailure) => string | undefined | false | Promise<string | undefined | false>)[] = [
  ({ output, project }) => {
    const port = refused.test(output) && localPort.exec(output)?.slice(1).find(Boolean);
    const forSetup =
      project.settings.sandbox.network === 'allowlist'
        ? `, or \`allow: ["localhost:${port}"]\` if tests do not need it`
        : '';
    return port && `it cannot reach a server on your localhost. Add \`ports: [${port}]\` under \`sandbox\`${forSetup}`;
  },
  ({ output }) => {
    const line = /The gateway blocked .*(`allow: \[.*\]`)/.exec(output)?.[1];
    return line && `it reaches a private address only if you name it. Add ${line} under \`sandbox\``;
  },
  ({ output, project }) =>
    /\bKilled\b|SIGKILL|signal: killed|sandbox\.memory/.test(output) &&
    project.settings.sandbox.kind !== 'none' &&
    "its memory is limited, by default to half of the machine's. Raise `memory` under `sandbox`",
  ({ output }) => {
    const command = Object.keys(downloads).find((command) => downloads[command]?.test(output));
    return command && `it lacks a program that \`${command}\` downloads. Add that command to \`setup\``;
  },
  ({ output, project }) =>
    offline.test(output) &&
    project.settings.sandbox.network !== 'all' &&
    (project.settings.sandbox.network === 'allowlist'
      ? 'tests have no network there, and setup only through HTTP_PROXY and HTTPS_PROXY. Download in `setup`, or write `network: limited` under `sandbox` for a tool that ignores those'
      : 'tests have no network there. Download in `setup`, or write `network: all` under `sandbox`'),
  async ({ output, project }) => {
    const { root, settings } = project;
    const mentioned = pathsMentioned(output.replace(/\S*\/workspace\//g, ' '));
    const files = [...new Set([...mentioned, ...namesIn(root).filter((name) => /^\.env(\.|$)/.test(name))])]
      .filter((path) => statSync(join(root, path), { throwIfNoEntry: false })?.isFile() && !/node_modules/.test(path))
      .filter((path) => !matcher(settings.sandbox.copy ?? [])(path));
    const ignored = await ignoredAmong(project, files);
    return ignored.length > 0 && `it lacks what git ignores. Add \`copy: [${ignored.join(', ')}]\` under \`sandbox\``;
  },
  ({ output, project }) => {
    const names = [...new Set(output.match(/\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|\b[A-Z]{4,}\b/g))].filter(
      (name) => process.env[name] && !everyday.test(name) && !project.settings.sandbox.env.includes(name),
    );
    return names.length > 0 && `it lacks your variables. Add \`env: [${names.join(', ')}]\` under \`sandbox\``;
  },
  ({ output, project }) => {
    const named = [...output.matchAll(/\/(?:sandbox\/)?home\/(\.[\w./-]*\w)/g)].map(([, path = '']) => path);
    const likely = Object.entries(homeFiles).flatMap(([path, words]) => (words.test(output) ? path : []));
    const paths = [...new Set([...named, ...likely])]
      .filter((path) => existsSync(join(homedir(), path)))
      .map((path) => `~/${path}`)
      .filter((path) => !project.settings.sandbox.mounts.includes(path));
    return paths.length > 0 && `its HOME is empty. Add \`mounts: [${paths.join(', ')}]\` under \`sandbox\``;
  },
  ({ project }) => {
    const named = nodeNamedIn(project.root);
    if (!named || project.settings.sandbox.kind === 'docker') return false;
    const versions = [process.versions.node, ...installedNodes().map(({ version }) => version)];
    return (
      !versions.some((version) => isVersionOf(version, named.version)) &&
      `${named.file} names Node ${named.version}, which was not found. Install it with nvm, fnm or mise, and nightjar will use it`
    );
  },
  ({ output, project }) => {
    const program = /: ([^\s:/]+): (?:command )?not found$/m.exec(output)?.[1];
    const where = project.settings.sandbox.kind === 'docker' ? 'in the image' : 'on your PATH, outside the checkout';
    return program && `it lacks ${program}, which must be ${where}, or be installed by \`setup\``;
  },
];

const inGeneral =
  'it has only committed files, an empty HOME, few of your variables, and no network for tests. ' +
  'See sandbox.copy, sandbox.mounts, sandbox.env and sandbox.ports';

/** Sentences for a failure on the target branch. */
export async function sandboxCauses(project: Project, output = ''): Promise<string> {
  const found = await Promise.all(causes.map((cause) => cause({ project, output })));
  const likely = found.filter(Boolean).join('. Or ') || inGeneral;
  return `If this passes in your shell, the sandbox may be the cause: ${likely}.`;
}
