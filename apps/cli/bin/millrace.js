#!/usr/bin/env node
import { main } from '../dist/index.js';

// A job may leave a timer or a connection open, and must not keep the command alive.
process.exit(await main(process.argv.slice(2)));
