#!/usr/bin/env node
import { commandLine } from './command-line.ts';
import { outliveReader } from './lost-reader.ts';

outliveReader();
await commandLine().parseAsync();
