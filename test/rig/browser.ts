// Headless Chromium, for pages that nightjar writes.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import type { TestContext } from 'vitest';

/** Finds a program on PATH. Without it the test is skipped, or fails when NIGHTJAR_TEST_STRICT=1. */
export function needsProgram(context: Pick<TestContext, 'skip'>, name: string): string {
  const path = spawnSync('sh', ['-c', 'command -v "$0"', name], { encoding: 'utf8' }).stdout.trim();
  if (path) return path;
  if (process.env.NIGHTJAR_TEST_STRICT === '1') throw new Error(`This test needs ${name} on PATH.`);
  process.stderr.write(`Skipping a test that needs ${name}: it is not on PATH.\n`);
  return context.skip(`${name} is not on PATH`);
}

/** It has a HOME of its own, can look up no host, and is closed when the test ends. */
export async function openBrowser(context: TestContext): Promise<Browser> {
  const executablePath = needsProgram(context, 'chromium');
  const home = mkdtempSync(join(tmpdir(), 'nj-browser-'));
  const browser = await chromium.launch({
    executablePath,
    env: { PATH: process.env.PATH ?? '', HOME: home },
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
  context.onTestFinished(async () => {
    await browser.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  });
  return browser;
}
