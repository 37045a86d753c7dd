// Loaded into the measured process with --import.
import { writeFileSync } from 'node:fs';

process.on('exit', () => writeFileSync(String(process.env.PEAK_FILE), String(process.resourceUsage().maxRSS * 1024)));
