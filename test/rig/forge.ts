import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Scratch } from './scratch.ts';

/** A stand-in for `gh` that knows the flags of the few commands that nightjar uses, and refuses any other. */
const program = `
const fs = require('node:fs');
const { parseArgs } = require('node:util');
const file = __dirname + '/pulls.json';
const pulls = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : [];
const options = Object.fromEntries(['repo', 'head', 'base', 'title', 'body-file', 'state', 'json'].map((name) => [name, { type: 'string' }]));
const { values, positionals: [, verb, url] } = parseArgs({ options: { ...options, version: { type: 'boolean' } }, allowPositionals: true });
const text = () => ({ baseRefName: values.base, title: values.title, body: fs.readFileSync(0, 'utf8') });
if (verb === 'list') console.log(JSON.stringify(pulls.filter(({ head, state }) => head === values.head && state === 'OPEN')));
if (verb === 'view') console.log(JSON.stringify(pulls.find((pull) => pull.url === url)));
if (verb === 'edit') Object.assign(pulls.find((pull) => pull.url === url), text());
if (verb === 'create') {
  pulls.push({ url: 'https://forge.example/pull/' + (pulls.length + 1), head: values.head, state: 'OPEN', isCrossRepository: false, ...text() });
  console.log(pulls.at(-1).url);
}
fs.writeFileSync(file, JSON.stringify(pulls));
// As when the answer is lost on the way.
if (verb === 'create' && fs.existsSync(__dirname + '/fail-once')) {
  fs.rmSync(__dirname + '/fail-once');
  process.exit(1);
}
`;

export function scriptedForge(repo: Scratch) {
  const file = `${repo.dir}/bin/pulls.json`;
  repo.write({ '../bin/gh': `#!${process.execPath}\n${program}` }, 0o755);
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  const pulls = () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : []);
  return {
    pulls,
    failOnce: () => repo.write({ '../bin/fail-once': '' }),
    set(head: string, state: string) {
      writeFileSync(file, JSON.stringify(pulls().map((pull) => (pull.head === head ? { ...pull, state } : pull))));
    },
  };
}
