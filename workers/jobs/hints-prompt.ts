import type { Scene } from './scene.ts';

export async function hintsPrompt(_scene: Scene): Promise<string> {
  return '';
}
