import { readText } from 'millrace';

export default (files) => readText(files).sortBy();
