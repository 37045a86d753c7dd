import type { Command } from 'commander';
import { command } from './command.ts';

export function declareSettingUp(program: Command): void {
  command(program, 'demo', () => import('../demo.ts')).description(
    'a whole night in a scratch repository, with no key and no server',
  );
}
