#!/usr/bin/env node
// Importing CommonJS would start a parser to find its exports, which requiring it does not.
const { launch } = process.getBuiltinModule('node:module').createRequire(import.meta.url)('../dist/launch.cjs');

// A job may leave a timer or a connection open, and must not keep the command alive.
process.exit(await launch(process.argv.slice(2)));
