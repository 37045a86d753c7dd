import type { ProjectFiles } from '../../project/project-files.ts';
import type { Toolchain } from './project-kind.ts';

const devContainers = ['.devcontainer/devcontainer.json', '.devcontainer.json'];

/** Beside `.TOOL-version`, and the tool's line in the files of asdf and mise. */
const otherFiles: Record<string, string[]> = { node: ['.nvmrc'], rust: ['rust-toolchain.toml', 'rust-toolchain'] };

/** The dev container's image, or else the tool's own in the version that the project names. Earlier `places` win. */
export async function imageFor(toolchain: Toolchain, places: ProjectFiles[]): Promise<string> {
  for (const files of places) {
    for (const name of devContainers) {
      const text = (await files.read(name)).replace(/^\s*\/\/.*|\/\*[\s\S]*?\*\//gm, '');
      const image = /"image"\s*:\s*"([\w./:@-]+)"/.exec(text)?.[1];
      if (image) return image;
    }
  }
  for (const files of places) {
    const version = await versionIn(files, toolchain.tool);
    if (version) return toolchain.image(version);
  }
  return toolchain.image(toolchain.version);
}

/** A name such as `lts/*` or `nightly-2026-01-01` is no tag of an image. */
const number = String.raw`["']?(?:v|ruby-|temurin-|openjdk-)?(\d+(?:\.\d+){0,2})\b`;

async function versionIn(files: ProjectFiles, tool: string): Promise<string | undefined> {
  const alone = new RegExp(`^(?:channel *= *)?${number}`, 'm');
  const inList = new RegExp(`^${tool}(?:js|lang)?[ =]+${number}`, 'm');
  const sources = [
    ...[`.${tool}-version`, ...(otherFiles[tool] ?? [])].map((file) => ({ file, pattern: alone })),
    ...['.tool-versions', 'mise.toml', '.mise.toml'].map((file) => ({ file, pattern: inList })),
  ];
  for (const { file, pattern } of sources) {
    const version = pattern.exec(await files.read(file))?.[1];
    if (version) return version;
  }
  return undefined;
}
