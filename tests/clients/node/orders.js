// Prints what node-postgres gets from the tests' shop.
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const show = async (text, values) => console.log(JSON.stringify((await pool.query(text, values)).rows));

await show("SELECT customer FROM orders WHERE id = ANY($1)", [[2, 7]]);
await show("SELECT count(*) FROM orders WHERE customer = ANY($1) AND placed < $2", [["ann", 'x"'], new Date()]);
await pool.query("CREATE TABLE files (id serial, data bytea, tags text[], about jsonb)");
await show("INSERT INTO files (data, tags, about) VALUES ($1, $2, $3) RETURNING *", [Buffer.from([0, 255]), ["a b"], { n: 1 }]);
await pool.end();
