#!/usr/bin/env node
import { outliveReader } from './lost-reader.ts';
import { commandLine } from './usage/command-line.ts';

outliveReader();
await commandLine().parseAsync();
