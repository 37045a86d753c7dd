import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { whyUnreadable } from '../../workers/lib/files.ts';
import { variablesIn } from '../../workers/lib/references.ts';
import { headerVariables } from '../../workers/models/headers.ts';
import { describeMistakes, type Mistake } from '../yaml/mistakes.ts';
import { mappingOf, nodesAlong, type YamlNode } from '../yaml/node.ts';
import { largestFile, parseYaml } from '../yaml/parse.ts';
import { validateNode } from '../yaml/validate.ts';
import type { Variables } from './addresses.ts';
import { tokenVariables } from './forge-schema.ts';
import type { Settings } from './settings.ts';
import { settingsSchema } from './settings-schema.ts';

const file = 'nightjar.yaml';

/** Values whose variables hold a password or a token. */
const secretPaths = [['redis'], ['notify', 'email', 'smtp'], ['notify', 'webhook'], ['notify', 'heartbeat']];
const secretName = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|(^|_)(AUTH|PAT|PWD|DSN|URL|URI)(_|$)/i;

interface Options {
  /** A command that contacts nothing passes `optional`, and gets a value whose `${NAME}` is unset as it was written. */
  environment?: Variables['need'];
  values?: Variables['values'];
}

/** Reads nightjar.yaml, or throws a Refusal with a line for each mistake. */
export function readSettings(root: string, { environment = 'required', values = process.env }: Options = {}): Settings {
  const [node = mappingOf(1, []), second] = parseYaml(readBytes(root));
  if (second) {
    const message = second.problem ?? 'A second document starts here. Remove the `---` above it.';
    throw refusal([{ line: second.line, message }]);
  }
  const schema = settingsSchema(root, { values, need: environment });
  const { data, mistakes } = validateNode(schema, node);
  if (!data) throw refusal(mistakes);
  return { ...data, secrets: secretsOf(data, node, values) };
}

function refusal(mistakes: Mistake[]): Refusal {
  return new Refusal(describeMistakes(file, mistakes));
}

function readBytes(root: string): Buffer {
  const path = join(root, file);
  try {
    if (statSync(path).size <= largestFile) return readFileSync(path);
  } catch (error) {
    const message = `The file ${whyUnreadable(error)}. Put one in ${root} that sets \`suite\` and \`agents\`.`;
    throw refusal([{ line: 1, message }]);
  }
  throw refusal([{ line: 1, message: `The file is larger than ${largestFile / 1e6} MB. Shorten it.` }]);
}

function secretsOf(
  { agents, sandbox, forge, mcp = {} }: Omit<Settings, 'secrets'>,
  node: YamlNode,
  values: NodeJS.ProcessEnv,
): string[] {
  const names = [
    ...agents.flatMap(({ spec }) => spec.key_env ?? []),
    ...agents.flatMap(({ spec }) => headerVariables(spec)),
    ...Object.values(mcp).flatMap(({ env }) => env),
    ...tokenVariables(forge).filter((name) => forge?.token_env || values[name]),
    ...secretPaths.flatMap((path) => variablesIn(String(nodesAlong(node, path)[path.length]?.value ?? ''))),
    ...sandbox.env.filter((name) => secretName.test(name) || /^[a-z][\w+.:-]*:\/\//i.test(values[name] ?? '')),
  ];
  return [...new Set(names)];
}
