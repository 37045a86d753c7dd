// Makes docs/email.png: runs the demo, and photographs its first morning email. Needs `chromium` on PATH.
//
//   npm run build && node dist/scripts/email-picture.js

import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { packageRoot } from '../workers/lib/package.ts';

const home = mkdtempSync(join(tmpdir(), 'nj-'));
const env = { PATH: process.env.PATH ?? '', HOME: home, TMPDIR: home };
try {
  const { stdout: executablePath } = await execa('sh', ['-c', 'command -v chromium']);
  const cli = join(packageRoot, 'dist/harness/cli/main.js');
  const { stdout } = await execa(process.execPath, [cli, 'demo'], { env, extendEnv: false });
  const repository = /^Repository +(.+)$/m.exec(stdout)?.[1];
  if (!repository) throw new Error(`The demo did not name its repository:\n${stdout}`);
  const summaries = join(repository, 'logs/summaries');
  const [first = ''] = readdirSync(summaries)
    .filter((name) => name.endsWith('.html'))
    .sort();
  // The only edit: the temporary folder's path becomes a short one.
  const html = readFileSync(join(summaries, first), 'utf8').replaceAll(join(repository, '..'), '~');

  const browser = await chromium.launch({ executablePath, env });
  try {
    const page = await browser.newPage({ viewport: { width: 640, height: 400 }, offline: true });
    await page.setContent(html);
    await page.screenshot({ path: join(packageRoot, 'docs/email.png'), fullPage: true });
  } finally {
    await browser.close();
  }
} finally {
  rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}
