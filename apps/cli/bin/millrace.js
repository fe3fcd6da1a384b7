#!/usr/bin/env node
import { launch } from '../dist/launch.js';

// A job may leave a timer or a connection open, and must not keep the command alive.
process.exit(await launch(process.argv.slice(2)));
