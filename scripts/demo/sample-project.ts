// The project that the demo works on: a blog's text functions. Its files are strings, so that they ship in dist/.
import type { SandboxSpec } from '../../workers/protocol/specs.ts';

export const projectName = 'blog';
export const keyVariable = 'SCRIPTED_MODEL_KEY';

export const projectFiles: Record<string, string> = {
  '.gitignore': `node_modules/
# Generated from the posts
data/
`,

  'package.json': `{
  "name": "${projectName}",
  "private": true,
  "type": "module",
  "scripts": { "test": "node --test test/*.test.js" }
}
`,

  'src/slugify.js': `/** A title as the last part of a URL. */
export function slugify(title) {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return words.join('-');
}
`,

  'src/byline.js': `/** The line under a post's title. */
export function byline({ section, date }) {
  return section + ', ' + date;
}
`,

  'test/slugify.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slugify } from '../src/slugify.js';

test('words are joined by hyphens', () => {
  assert.equal(slugify('Ten Soups for the Winter!'), 'ten-soups-for-the-winter');
});
`,

  'test/byline.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { byline } from '../src/byline.js';

test('a byline starts with the section', () => {
  assert.match(byline({ section: 'Recipes', date: '2026-03-09' }), /^Recipes, /);
});
`,
};

export function settingsFile(modelUrl: string, sandbox: SandboxSpec['kind']): string {
  return `branch: main
suite: node --test test/*.test.js
agents:
  scripted:
    provider: anthropic
    model: scripted
    base_url: ${modelUrl}
    key_env: ${keyVariable}
    price: { input: 0, output: 0 }
sandbox:
  kind: ${sandbox}
`;
}
