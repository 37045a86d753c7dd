// The keys of a schema as rows of a table, read from the JSON Schema that editors get too.
import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

export interface Key {
  /** With dots, as in `sandbox.kind`. `NAME` stands for a name that the user chooses. */
  path: string;
  value: string;
  /** The default, "required", or nothing. */
  fallback: string;
  description: string;
}

export function keysOf(schema: z.ZodType): Key[] {
  return keysUnder(z.toJSONSchema(schema, { io: 'input' }), '');
}

function keysUnder(schema: Schema, prefix: string): Key[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, child]) => {
    if (!isSchema(child)) return [];
    const key = {
      path: prefix + name,
      value: kindOf(child),
      fallback: schema.required?.includes(name) ? 'required' : defaultOf(child),
      description: child.description ?? '',
    };
    return [key, ...keysUnder(child, `${key.path}.`)];
  });
  const alternatives = [...(schema.anyOf ?? []), schema.items].filter(isSchema);
  const named = isSchema(schema.additionalProperties) ? keysUnder(schema.additionalProperties, `${prefix}NAME.`) : [];
  const all = [...own, ...alternatives.flatMap((each) => keysUnder(each, prefix)), ...named];
  // A list also takes one item by itself, so the item's keys come twice.
  return [...new Map(all.map((key) => [key.path, key])).values()];
}

function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const typeNames: Record<string, string> = { string: 'text', array: 'list', object: 'mapping' };

function kindOf(schema: Schema): string {
  const choices = schema.const === undefined ? schema.enum : [schema.const];
  if (choices) return choices.map((choice) => `\`${choice}\``).join(', ');
  const kinds = schema.anyOf?.map(kindOf) ?? [schema.type ?? []].flat().map((type) => typeNames[type] ?? type);
  return kinds.includes('list') ? 'list' : kinds.join(' or ');
}

function defaultOf({ default: value }: Schema): string {
  return value === undefined || typeof value === 'object' ? '' : `\`${value}\``;
}
