import { desc, readCsv } from 'millrace';

export default (files) => readCsv(files).sortBy(['city', desc('id')]);
