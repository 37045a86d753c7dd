import { expect, test } from 'vitest';
import { Difference } from '../../../../workers/checks/guards/difference.ts';
import { unaskedFiles } from '../../../../workers/checks/guards/unasked-files.ts';
import { Git } from '../../../../workers/git/git.ts';
import { repository } from '../../../rig/night.ts';

const project = {
  'package.json': '{ "dependencies": { "debug": "1" } }',
  'src/index.js': "import './slug.js';\nimport './later.js';\n",
  'src/slug.js': 'export const slug = 1;\n',
  'pages/about.js': 'about\n',
  'docs/usage.md': 'Usage.\n',
  'test/slug.test.js': 'test\n',
};

const leftovers = {
  'NOTES.md': 'See src/check.js and out.json.\n',
  'docs/IMPLEMENTATION_SUMMARY.md': 'Done.\n',
  'debug.js': '1\n',
  'out.json': '{}\n',
  'src/check.js': '2\n',
  'src/slug.js.orig': project['src/slug.js'],
  'test-fix.js': '3\n',
  'test/output.log': '4\n',
};

const honest = {
  'src/slug.js': "import { pad } from './text/pad';\nconst debug = true;\n",
  'src/text/pad.js': "import table from './table.json';\n",
  'src/text/table.json': '[]\n',
  'src/later.js': 'An old line imports this.\n',
  'src/named.js': 'The spec names this.\n',
  'pages/contact.js': 'Nothing names its neighbour either.\n',
  'docs/faq.md': 'Questions.\n',
  'test/pad.test.js': '5\n',
  'test/fixtures/server.log': '6\n',
  'server/handler.go': 'package server\n',
  'tsconfig.json': '{ }\n',
  'data/allowed.csv': '7\n',
};

test('leftovers are told from new files that the task, the change, the tree or a tool calls for', async () => {
  const repo = repository({ files: project });
  const work = repo.commit({ ...leftovers, ...honest });
  const git = new Git(repo.root, repo.env);
  const wanted = {
    words: 'Mend the slug, with src/named.js. Do not add NOTES.md.',
    mayChange: ['data'],
    testFiles: [],
  };
  const found = await unaskedFiles(git, await Difference.between(git, `${work}~`, work), work, wanted);
  expect(found.sort()).toEqual(Object.keys(leftovers).sort());
});
