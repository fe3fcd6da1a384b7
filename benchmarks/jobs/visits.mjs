import { readJsonl } from 'millrace';

/** A pause of more than half an hour ends a visit. */
function countVisits(events, user) {
  const totals = { user, visits: 0, bytes: 0 };
  let previous;
  for (const { ts, bytes } of events) {
    if (previous === undefined || ts - previous > 30 * 60) totals.visits++;
    totals.bytes += bytes;
    previous = ts;
  }
  return totals;
}

export default (files) => readJsonl(files).groupBy('user').sortGroup('ts').mapGroup(countVisits);
