import type { Command } from 'commander';

export function declareWorker(_program: Command): void {}
