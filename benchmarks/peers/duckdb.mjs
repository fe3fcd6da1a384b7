// Usage: node duckdb.mjs PACKAGES STATEMENT SETTINGS_AS_JSON
import { createRequire } from 'node:module';

const [packages, statement, settings] = process.argv.slice(2);
const { DuckDBInstance } = createRequire(`${packages}/`)('@duckdb/node-api');
const database = await DuckDBInstance.create(':memory:', JSON.parse(settings));
const connection = await database.connect();
await connection.run(statement);
