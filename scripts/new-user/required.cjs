const { range } = require('millrace');

range(3)
  .count()
  .then((count) => console.log(`${count} rows`));
