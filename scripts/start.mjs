// `npm start`: npm runs scripts in the package's folder, but paths on the command line are from where the user was.
import './setup.mjs';

process.chdir(process.env.INIT_CWD ?? '.');
await import('../apps/cli/bin/millrace.js');
