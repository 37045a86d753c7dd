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

  'src/post.js': `/** A post's first two lines are its title and its date. */
export function parsePost(text) {
  const [title, date] = text.split('\\n');
  return [title, date];
}
`,

  'src/feed.js': `import { parsePost } from './post.js';

export function feedItem(text) {
  const [title, date] = parsePost(text);
  return date + ' ' + title;
}
`,

  'src/archive.js': `import { parsePost } from './post.js';

export function archiveYear(text) {
  return parsePost(text)[1].slice(0, 4);
}
`,

  'test/feed.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { feedItem } from '../src/feed.js';

test('the feed shows date and title', () => {
  assert.equal(feedItem('Ten Soups\\n2026-03-09'), '2026-03-09 Ten Soups');
});
`,

  'test/archive.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { archiveYear } from '../src/archive.js';

test('the archive goes by year', () => {
  assert.equal(archiveYear('Ten Soups\\n2026-03-09'), '2026');
});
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
roles:
  write_tests: scripted
sandbox:
  kind: ${sandbox}
`;
}
