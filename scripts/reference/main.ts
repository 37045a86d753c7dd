// Writes the generated parts of the manual anew. Run it from the project's root, as `npm run reference` does.
import { readFileSync, writeFileSync } from 'node:fs';
import { regenerated, sections } from './sections.ts';

for (const path of Object.keys(sections)) writeFileSync(path, regenerated(path, readFileSync(path, 'utf8')));
