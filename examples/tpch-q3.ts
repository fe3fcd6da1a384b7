// The revenue of each finished, low-priority order since 1994: TPC-H's query 3 as Flink's examples simplify it.
//   millrace run examples/tpch-q3.ts orders.tbl lineitem.tbl
import { desc, readCsv, sum } from 'millrace';

const ORDER = 'order customer status total date priority clerk shipPriority comment'.split(' ');
const ITEM =
  'order part supplier line quantity price discount tax returned status shipped committed received instructions mode comment'.split(
    ' ',
  );

export default ([ordersFile, itemsFile]: string[]) => {
  const orders = readCsv(ordersFile, {
    delimiter: '|',
    header: ORDER,
    columns: { order: 'number', status: 'string', date: 'date', priority: 'string', shipPriority: 'number' },
  });
  const items = readCsv(itemsFile, { delimiter: '|', header: ITEM, columns: { order: 'number', price: 'number' } });

  return orders
    .filter((order) => order.status === 'F' && order.date.getUTCFullYear() > 1993 && order.priority.startsWith('5'))
    .join(items, { on: 'order' })
    .groupBy(['order', 'shipPriority'])
    .aggregate({ revenue: sum('price') })
    .sortBy(desc('revenue'));
};
