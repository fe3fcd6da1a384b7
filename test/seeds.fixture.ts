/** How many times more cases the seeded tests run than they do in `npm test`. `npm run test:seeds` sets it. */
const SCALE = Number(process.env.MILLRACE_SCALE ?? 1);

export const IS_LONG_RUN = SCALE > 1;

/** The number of cases for a seeded test that runs `usual` of them in `npm test`. */
export const cases = (usual: number) => Math.ceil(usual * SCALE);

export const FIRST_SEED = Number(process.env.MILLRACE_SEED ?? 0);
