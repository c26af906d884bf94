// Prints what pgx gets from the tests' shop.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	pool := must(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	defer pool.Close()
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

	columns := []string{"id", "customer", "amount", "placed"}
	rows := pgx.CopyFromRows([][]any{{3, "cy", 1.25, day}, {4, nil, nil, nil}})
	fmt.Println(must(pool.CopyFrom(ctx, pgx.Identifier{"orders"}, columns, rows)))

	batch := &pgx.Batch{}
	batch.Queue("UPDATE orders SET amount = amount + $1 WHERE id = $2", 1, 3)
	batch.Queue("DELETE FROM orders WHERE id = $1", 4)
	must(0, pool.SendBatch(ctx, batch).Close())

	query := "SELECT amount FROM orders WHERE id = ANY($1) AND placed <= $2 ORDER BY id LIMIT $3"
	found := must(pool.Query(ctx, query, []int{1, 3, 4}, day, 5))
	fmt.Println(must(pgx.CollectRows(found, pgx.RowTo[float64])))
}
