import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { post } from "../api/client";
import type { Cell, Rows, Table } from "../api/types";
import { Button } from "../components/Button";
import { Grid, numeric } from "../components/Grid";
import { Loaded, Notice, Remarks } from "../components/Notice";
import { counted, records } from "../lib/format";

type Row = Record<string, Cell>;
type Traced = Rows & { remarks: string[] };

function useTrace(table: Table, row: Row, to?: Cell[]): UseQueryResult<Traced> {
  return useQuery({
    queryKey: [table.id, "trace", row, to],
    queryFn: () => post<Traced>(`tables/${table.id}/trace`, { row, to }),
    gcTime: 0,
    staleTime: Infinity,
  });
}

function SourceRows({ table, row, to }: { table: Table; row: Row; to: Cell[] }): ReactNode {
  return (
    <Loaded query={useTrace(table, row, to)}>
      {({ columns, rows, isCut }) => (
        <>
          <h3>In {to.slice(1).join(".")}</h3>
          <Grid label="Traced rows" columns={columns} rows={rows} />
          {isCut && (
            <Notice level="warning">
              These are the first {counted(rows.length, "row")}. TRACE in a worksheet gives them all.
            </Notice>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Trace({ table, row, close }: { table: Table; row: Row; close: () => void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [to, setTo] = useState<Cell[]>();
  useEffect(() => dialog.current?.showModal(), []);
  const lineOf = (found: Row): ReactNode[] => {
    const path = [found.database_name ?? null, found.schema_name ?? null, found.name ?? null];
    return [
      <Button className="link" onPress={() => setTo(path)}>
        {path.slice(1).join(".")}
      </Button>,
      found.rows ?? "unknown",
      found.detail ?? "",
    ];
  };
  return (
    <dialog ref={dialog} onClose={close} aria-label="Trace">
      <div className="heading">
        <h2>Where this row comes from</h2>
        <Button onPress={() => dialog.current?.close()}>Close</Button>
      </div>
      <Grid label="The row" columns={Object.keys(row)} rows={[Object.values(row)]} />
      <Loaded query={useTrace(table, row)}>
        {(traced) => (
          <>
            <Remarks of={traced.remarks} />
            <Grid
              label="Tables upstream"
              columns={["Table", numeric("Rows"), "Note"]}
              rows={records(traced).map(lineOf)}
            />
          </>
        )}
      </Loaded>
      {to && <SourceRows table={table} row={row} to={to} />}
    </dialog>
  );
}
