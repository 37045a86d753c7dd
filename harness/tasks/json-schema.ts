// JSON Schemas for editors. They lie in the checkout, where a relative path finds them in every clone.
import { lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { z } from 'zod';
import { namesIn, readLines } from '../../workers/lib/files.ts';
import { yamlMarkers } from '../../workers/lib/tool-markers.ts';
import { settingsSchema } from '../settings/settings-schema.ts';
import { taskSchema } from './task-schema.ts';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const folder = '.nightjar';

const schemas = {
  settings: (root: string): JsonSchema => convert(settingsSchema(root, { values: {}, need: 'optional' })),
  task: taskFileSchema,
};

/**
 * The first lines for `file`, with no last line break, which point an editor at its schema.
 * It also writes that schema anew, into a folder that git ignores.
 */
export function schemaComment(root: string, file: string, kind: keyof typeof schemas): string {
  // With `.json`, formatters would take it for the project's.
  const path = join(root, folder, `${kind}.schema`);
  const ignoreFile = join(root, folder, '.gitignore');
  // A committed link may lead to any of the user's files.
  if (![dirname(path), ignoreFile, path].some(isLink)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(ignoreFile, '*\n');
    writeFileSync(path, `${JSON.stringify(schemas[kind](root), null, 2)}\n`);
    // Files that 0.2.0 wrote name it with `.json`.
    if (textOf(join(root, 'nightjar.yaml')).includes(`${folder}/settings.schema.json`) && !isLink(`${path}.json`)) {
      rmSync(`${path}.json`, { force: true });
      symlinkSync(basename(path), `${path}.json`);
    }
  }
  const modeline = `# yaml-language-server: $schema=${relative(dirname(resolve(root, file)), path)}`;
  return [modeline, ...yamlMarkers([...namesIn(root), textOf(join(root, 'package.json'))].join('\n'))].join('\n');
}

function textOf(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readLines(path).join('\n') : '';
}

function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

function convert(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema, path }) => {
      // nightjar reads `007` and `true` as the text that was typed, and an editor does not.
      if (jsonSchema.type === 'string' && !jsonSchema.enum && path.at(-1) !== 'propertyNames')
        Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
    },
  });
}

/** One task, a list of them, or `tasks` with `defaults`. */
function taskFileSchema(): JsonSchema {
  const { $schema, required, ...keys } = convert(taskSchema);
  const partial = { $ref: '#/definitions/keys' };
  const whole = { allOf: [partial, { type: 'object', required }] } satisfies JsonSchema;
  const shared: JsonSchema = {
    type: 'object',
    // Any other key may hold an anchor.
    properties: {
      defaults: { description: 'Keys for every task that does not set them itself.', allOf: [partial] },
      tasks: { description: 'The tasks of this file.', anyOf: [{ type: 'array', items: partial }, partial] },
    },
    required: ['tasks'],
  };
  return { $schema, definitions: { keys }, anyOf: [whole, { type: 'array', items: whole }, shared] };
}
