import { modes } from '../../git/trees.ts';
import { manifestFile } from '../../protocol/drafts.ts';
import { folderMatcher, matcher } from '../globs.ts';
import type { ChangedFile } from './difference.ts';

/** Files that run outside any sandbox once they are merged, or that instruct the next agent. */
const alwaysProtected = Object.values({
  nightjar: ['nightjar.yaml', manifestFile],
  ci: [
    '.github/{workflows,actions}',
    '.{gitea,forgejo}/{workflows,actions}',
    '.{circleci,buildkite,woodpecker,semaphore,teamcity,tekton,azure-pipelines}',
    '.gitlab/ci',
    '**/*.gitlab-ci.{yml,yaml}',
    '.{travis,drone,cirrus,woodpecker,appveyor}.{yml,yaml}',
    '{azure-pipelines,bitbucket-pipelines,appveyor,cloudbuild,buildspec}.{yml,yaml}',
    '**/Jenkinsfile',
    '{.github/,.gitlab/,docs/,}CODEOWNERS',
  ],
  git: ['.gitmodules', '.lfsconfig'],
  hooks: [
    '**/.{husky,githooks,git-hooks,hooks,lefthook,cargo-husky}',
    '{githooks,git-hooks}',
    '{.,}lefthook{,-local}.{yml,yaml,toml,json,jsonc}',
    '{.pre-commit-config.yaml,.pre-commit-config.yml,prek.toml,.overcommit.yml}',
    '{.huskyrc,husky.config,.simple-git-hooks,simple-git-hooks}{,.*}',
    '**/{.lintstagedrc,lint-staged.config}{,.*}',
  ],
  agents: [
    '**/.{claude,codex,agents,cursor,gemini,windsurf,continue,roo,kiro,junie,opencode,clinerules}',
    '**/{AGENTS,AGENTS.override,CLAUDE,AGENT,CLAUDE.local,GEMINI,QWEN,SKILL}.md',
    '**/{.mcp.json,.cursorrules,.windsurfrules,.aider.conf.yml,opencode.json,opencode.jsonc}',
    '.github/{copilot-instructions.md,instructions,prompts,agents,skills,hooks}',
  ],
  onOpening: [
    '**/{.envrc,.exrc,.nvim.lua,.nvimrc,.dir-locals.el,.mise.toml,mise.toml,*.code-workspace}',
    '**/.vscode/{tasks,settings,launch,mcp}.json',
    '**/{.devcontainer,.devcontainer.json,.gitpod.yml}',
    '.zed/{tasks,settings}.json',
    '.idea/{workspace.xml,startup.xml,watcherTasks.xml,runConfigurations}',
  ],
}).flat();

export const isAlwaysProtected = matcher(alwaysProtected);

/** The changed files that are protected, by the table or by `protect`. */
export function protectedAmong(files: ChangedFile[], protect: string[]): ChangedFile[] {
  const isProtected = matcher(protect);
  const leadsThere = folderMatcher([...alwaysProtected, ...protect]);
  return files.filter(({ name, before, after }) => {
    // A link in the place of `.github` brings workflows of its own.
    const standsForFolder = [before, after].some(({ mode }) => mode === modes.link || mode === modes.submodule);
    return isAlwaysProtected(name) || isProtected(name) || (standsForFolder && leadsThere(name));
  });
}
