import type { SortingState } from "@tanstack/react-table";
import { useEffect, useState, type ReactNode } from "react";
import { post } from "../api/client";
import { useFollowing } from "../api/queries";
import type { Cell, Column, Rows, Table } from "../api/types";
import { Button } from "../components/Button";
import { Grid, Pager, TABLE_PAGE_ROWS } from "../components/Grid";
import { Fault } from "../components/Notice";
import { records } from "../lib/format";
import { Trace } from "./Trace";

const TYPING_MS = 250;

function useAfterTyping<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

interface Props {
  table: Table;
  /** Set to show the changes between two versions, in place of the rows. */
  between?: { from: number; to: number };
  action?: (row: Record<string, Cell>) => ReactNode;
}

export function RowBrowser({ table, between, action }: Props): ReactNode {
  const [offset, setOffset] = useState(0);
  const [sort, setSort] = useState<SortingState>([]);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const filters = Object.fromEntries(Object.entries(useAfterTyping(typed)).filter(([, text]) => text.trim() !== ""));
  const choice = { offset, sort, filters, ...between };
  const { data, error } = useFollowing([table.id, "rows", choice], between ? "" : table.revision, () =>
    post<Rows>(`tables/${table.id}/rows`, choice),
  );
  // A filter that is refused must stay there to be corrected.
  const [columns, setColumns] = useState<Column[]>([]);
  if (data && data.columns !== columns) setColumns(data.columns);
  const rows = error || !data ? [] : data.rows;
  const isWhole = !between && Object.keys(filters).length === 0;
  const fromStart =
    <T,>(change: (value: T) => void) =>
    (value: T): void => {
      change(value);
      setOffset(0);
    };
  return (
    <>
      <Fault of={error} />
      <Grid
        label={between ? "Changed rows" : "Rows"}
        columns={columns}
        rows={rows}
        order={{ sorting: sort, change: fromStart(setSort) }}
        filters={{ values: typed, change: fromStart(setTyped) }}
        action={
          action && data && ((index) => action(records({ ...data, rows: rows.slice(index, index + 1) })[0] ?? {}))
        }
        empty={error ? "" : data ? "There are no such rows." : "Loading…"}
      />
      <Pager
        offset={offset}
        shown={rows.length}
        pageSize={TABLE_PAGE_ROWS}
        total={isWhole ? table.rows : null}
        hasMore={data?.isCut ?? false}
        move={setOffset}
      />
      <p className="quiet">A filter is text that the value contains, a comparison such as &gt;= 5, NULL or NOT NULL.</p>
    </>
  );
}

export function TableRows({ table }: { table: Table }): ReactNode {
  const [traced, setTraced] = useState<Record<string, Cell>>();
  return (
    <>
      <RowBrowser
        table={table}
        action={
          table.isDynamic
            ? (row) => (
                <Button className="link" onPress={() => setTraced(row)}>
                  Trace
                </Button>
              )
            : undefined
        }
      />
      {traced && <Trace table={table} row={traced} close={() => setTraced(undefined)} />}
    </>
  );
}
