import { fileURLToPath } from 'node:url';

/** Each build, the engine's bundle too, copies this folder to beside its code. */
export const JAVA_SOURCES = fileURLToPath(new URL('./java/', import.meta.url));
