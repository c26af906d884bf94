import {
  getCoreRowModel,
  useReactTable,
  type ColumnDef,
  type Header,
  type OnChangeFn,
  type SortingState,
} from "@tanstack/react-table";
import { useMemo, type ReactNode } from "react";
import type { Column } from "../api/types";
import { number } from "../lib/format";
import { Button } from "./Button";

type Row = ReactNode[];

interface Props {
  label: string;
  columns: (Column | string)[];
  rows: Row[];
  /** Given where the server sorts and filters the rows. Both go by the columns' names. */
  order?: { sorting: SortingState; change: OnChangeFn<SortingState> };
  filters?: { values: Record<string, string>; change: (values: Record<string, string>) => void };
  action?: (index: number) => ReactNode;
  empty?: string;
}

const SORTS = { asc: "ascending", desc: "descending" } as const;

function Heading({
  header,
  column,
  filters,
}: {
  header: Header<Row, unknown>;
  column: Column;
  filters: Props["filters"];
}): ReactNode {
  const sort = header.column.getIsSorted();
  const title = (
    <>
      {column.name}
      {sort && (sort === "asc" ? " ↑" : " ↓")}
      {column.type && <small>{column.type}</small>}
    </>
  );
  return (
    <th scope="col" className={column.isNumber ? "number" : undefined} aria-sort={sort ? SORTS[sort] : undefined}>
      {header.column.getCanSort() ? (
        <button type="button" onClick={header.column.getToggleSortingHandler()}>
          {title}
        </button>
      ) : (
        title
      )}
      {filters && (
        <input
          type="search"
          aria-label={`Filter ${column.name}`}
          placeholder="Filter"
          value={Object.hasOwn(filters.values, column.name) ? filters.values[column.name] : ""}
          onChange={(event) => filters.change({ ...filters.values, [column.name]: event.target.value })}
        />
      )}
    </th>
  );
}

const LONG_TEXT = 400;

function Value({ value }: { value: ReactNode }): ReactNode {
  if (typeof value !== "string" || value.length <= LONG_TEXT) return value ?? <span className="null">NULL</span>;
  return (
    <details>
      <summary>{value.slice(0, LONG_TEXT / 4)}…</summary>
      {value}
    </details>
  );
}

export function Grid({
  label,
  columns: given,
  rows,
  order,
  filters,
  action,
  empty = "There are no rows.",
}: Props): ReactNode {
  const columns = useMemo(
    () => given.map((column) => (typeof column === "string" ? { name: column } : column)),
    [given],
  );
  const isSortable = order !== undefined;
  const definitions = useMemo(
    () =>
      columns.map(({ name }, i): ColumnDef<Row> => ({
        id: isSortable ? name : String(i),
        accessorFn: (row) => row[i],
      })),
    [columns, isSortable],
  );
  const table = useReactTable({
    data: rows,
    columns: definitions,
    getCoreRowModel: getCoreRowModel(),
    state: { sorting: order?.sorting ?? [] },
    onSortingChange: order?.change,
    enableSorting: isSortable,
    manualSorting: true,
    manualPagination: true,
    sortDescFirst: false,
  });
  return (
    <div className="grid" role="region" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {action && (
              <th scope="col">
                <span className="unseen">Action</span>
              </th>
            )}
            {table.getFlatHeaders().map((header, i) => (
              <Heading key={header.id} header={header} column={columns[i] ?? { name: "" }} filters={filters} />
            ))}
          </tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map((row) => (
            <tr key={row.id}>
              {action && <td className="action">{action(row.index)}</td>}
              {row.original.map((value, i) => (
                <td key={i} className={columns[i]?.isNumber ? "number" : undefined}>
                  <Value value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p className="quiet">{empty}</p>}
    </div>
  );
}

export const numeric = (name: string): Column => ({ name, isNumber: true });

interface PagerProps {
  offset: number;
  shown: number;
  pageSize: number;
  /** The count of all rows, where that is known. */
  total?: number | null;
  hasMore: boolean;
  move: (offset: number) => void;
}

export function Pager({ offset, shown, pageSize, total, hasMore, move }: PagerProps): ReactNode {
  if (offset === 0 && !hasMore) return null;
  const rest = typeof total === "number" ? ` of ${number(total)}` : hasMore ? ", and there are more" : "";
  return (
    <div className="bar">
      <Button disabled={offset === 0} onPress={() => move(Math.max(0, offset - pageSize))}>
        Previous
      </Button>
      <Button disabled={!hasMore} onPress={() => move(offset + shown)}>
        Next
      </Button>
      <span className="quiet" role="status">
        {shown > 0 && `Rows ${number(offset + 1)} to ${number(offset + shown)}${rest}`}
      </span>
    </div>
  );
}

/** The size of a page of a table's rows, which the server sets. */
export const TABLE_PAGE_ROWS = 100;
