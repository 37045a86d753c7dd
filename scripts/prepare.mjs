// Builds dist/. npm runs this after an install in a checkout, before a pack, and twice for an install from a git URL.
//
// For a git URL, npm starts a second npm in its clone to install the build tools. That one inherits --global. So it
// installs no tools, and it replaces the package's final folder with a link to the clone, which is then deleted.
// This script makes up for both. package.json bundles one small dependency, because npm then unpacks this package before
// the others, which the second npm would otherwise delete. npm then takes every package at the top of node_modules
// for required, and would stop if dockerode's optional cpu-features did not compile. So package.json gives that name to
// another package, which moves the real one further down.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const { name, dependencies, devDependencies, bundleDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const { _PACOTE_NO_PREPARE_: isSecondNpm, npm_config_global_prefix: prefix = '', npm_execpath: npm } = process.env;
const node = (...args) => execFileSync(process.execPath, args, { stdio: 'inherit' });

if (!existsSync('node_modules/typescript')) {
  const tools = [
    `typescript@${devDependencies.typescript}`,
    ...bundleDependencies.map((each) => `${each}@${dependencies[each]}`),
  ];
  node(npm, 'install', '--global=false', '--prefix=.tools', '--ignore-scripts', '--no-audit', '--no-fund', ...tools);
  rmSync('node_modules', { recursive: true, force: true });
  renameSync('.tools/node_modules', 'node_modules');
  rmSync('.tools', { recursive: true });
}

const installed = join(prefix, 'lib/node_modules', name);
const isLinkToClone =
  /git-clone/.test(process.cwd()) &&
  lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() &&
  realpathSync(installed) === process.cwd();
if (!isSecondNpm) {
  if (isLinkToClone) {
    rmSync(installed);
    mkdirSync(installed);
  }
  node('node_modules/typescript/bin/tsc', '--noCheck', '--types', 'null');
}
