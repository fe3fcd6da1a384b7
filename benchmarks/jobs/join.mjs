import { readCsv, sum } from 'millrace';

export default ([orders, customers]) =>
  readCsv(orders)
    .join(readCsv(customers), { on: 'customer' })
    .groupBy('country')
    .aggregate({ spent: sum('cents') });
