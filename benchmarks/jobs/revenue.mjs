import { readCsv, sum } from 'millrace';

export default (files) =>
  readCsv(files)
    .filter((sale) => sale.qty >= 5 && sale.price < 800)
    .map((sale) => ({ city: sale.city, total: sale.qty * sale.price }))
    .groupBy('city')
    .aggregate({ revenue: sum('total') });
