// Finds well-ranked pages about a subject that nobody visited in a given year. The files are |-separated, with no header.
//   millrace run examples/weblog.ts docs.txt ranks.txt visits.txt
import { readCsv } from 'millrace';

const KEYWORDS = [' editors ', ' oscillations '];
const VISIT = ['address', 'url', 'date', 'revenue', 'agent', 'country', 'language', 'search', 'duration'];

export default ([docsFile, ranksFile, visitsFile]: string[]) => {
  const docs = readCsv(docsFile, {
    delimiter: '|',
    header: ['url', 'text'],
    columns: { url: 'string', text: 'string' },
  });
  const ranks = readCsv(ranksFile, {
    delimiter: '|',
    header: ['rank', 'url', 'duration'],
    columns: { rank: 'number', url: 'string', duration: 'number' },
  });
  const visits = readCsv(visitsFile, { delimiter: '|', header: VISIT, columns: { url: 'string', date: 'string' } });

  const onSubject = docs.filter((doc) => KEYWORDS.every((word) => doc.text.includes(word)));
  const visitsThatYear = visits.filter((visit) => visit.date.startsWith('2007-'));

  return ranks
    .filter((page) => page.rank > 40)
    .join(onSubject, { on: 'url', type: 'semi' })
    .join(visitsThatYear, { on: 'url', type: 'anti' });
};
