import { describeSymbol, existingSymbols } from '../../agents/search/existing-symbols.ts';
import { list, paragraphs } from '../../lib/markdown.ts';
import type { Scene } from './scene.ts';

/** What the user, the code and earlier merges have to say about the task. A section with nothing in it is left out. */
export async function hintsPrompt({ worker, job, signal }: Scene): Promise<string> {
  const { lessons = [], similar = [] } = job.hints;
  const spec = [job.plan?.steps[job.plan.done]?.spec, job.task.spec].join('\n');
  const symbols = await existingSymbols(worker.stores.private, job.base, spec, signal);
  return paragraphs(
    section(
      'Lessons from the maintainer',
      'Written after earlier work. One that names another task holds here only where it applies.',
      lessons,
    ),
    section(
      'Existing code',
      'These names match words of the spec, perhaps by chance. Look before you write something that is there already.',
      symbols.map(describeSymbol),
    ),
    section(
      'Similar tasks',
      'These merged tasks had similar specs. The files that they changed may be a place to start.',
      similar.map(({ task, files }) => `${task}: ${files.join(', ')}`),
    ),
  );
}

function section(title: string, lead: string, items: string[]): string | false {
  // Indented, an item's further lines cannot pass for a part of the prompt.
  return items.length > 0 && `# ${title}\n\n${lead}\n\n${list(items.map((item) => item.replaceAll('\n', '\n  ')))}`;
}
