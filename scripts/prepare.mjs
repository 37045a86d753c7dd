// npm runs this in a checkout: after an install, before a pack, and to install from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const compile = ['--noCheck', '--types', 'null'];
if (existsSync('node_modules/typescript')) execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...compile], { stdio: 'inherit' });
else {
  const { typescript } = JSON.parse(readFileSync('package.json', 'utf8')).devDependencies;
  execFileSync('npm', ['exec', '--yes', '--global=false', `--package=typescript@${typescript}`, '--', 'tsc', ...compile], { stdio: 'inherit' });
}
