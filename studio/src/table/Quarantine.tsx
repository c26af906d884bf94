import { useState, type ReactNode } from "react";
import { get, withQuery } from "../api/client";
import { useFollowing } from "../api/queries";
import type { Cell, Rows, RowsOrFailure, Table } from "../api/types";
import { Button } from "../components/Button";
import { Grid, Pager, TABLE_PAGE_ROWS } from "../components/Grid";
import { Fault, Loaded } from "../components/Notice";
import { useParameter } from "../lib/address";
import { number, records } from "../lib/format";

/** These are shown as the first two columns, or say nothing of the row. */
const BOOKKEEPING = [
  "_lakelogic_errors",
  "_lakelogic_categories",
  "_lakelogic_source",
  "_source_line",
  "_source_text",
  "quarantine_state",
  "quarantine_reprocessed",
];

function Reasons({ row }: { row: Record<string, Cell> }): ReactNode {
  return (
    <ul>
      {(JSON.parse(row._lakelogic_errors ?? "[]") as string[]).map((reason, i) => (
        <li key={i}>{reason}</li>
      ))}
    </ul>
  );
}

function Origin({ row }: { row: Record<string, Cell> }): ReactNode {
  const place =
    row._lakelogic_source &&
    [row._lakelogic_source, row._source_line && `line ${row._source_line}`].filter(Boolean).join(", ");
  return (
    <>
      {place}
      {row._source_text && <code>{row._source_text}</code>}
    </>
  );
}

function RejectedRows({ page }: { page: Rows }): ReactNode {
  const own = page.columns.filter(({ name }) => !BOOKKEEPING.includes(name));
  const rows = records(page).map((row) => [
    <Reasons row={row} />,
    <Origin row={row} />,
    ...own.map(({ name }) => row[name]),
  ]);
  return (
    <Grid
      label="Quarantined rows"
      columns={["Reasons", "Source", ...own]}
      rows={rows}
      empty="No row is in quarantine."
    />
  );
}

export function Quarantine({ table }: { table: Table }): ReactNode {
  const [reason, setReason] = useParameter("reason");
  const [offset, setOffset] = useState(0);
  const address = withQuery(`tables/${table.id}/quarantine`, { reason, offset });
  const query = useFollowing([address], table.revision, () =>
    get<{ reasons: RowsOrFailure; rows: RowsOrFailure }>(address),
  );
  const choice = (text: string, label: string): ReactNode => {
    const choose = (): void => {
      setReason(text);
      setOffset(0);
    };
    return (
      <Button key={text} aria-pressed={text === reason} onPress={choose}>
        {label}
      </Button>
    );
  };
  return (
    <Loaded query={query}>
      {({ reasons, rows }) =>
        "error" in rows ? (
          <Fault of={rows} />
        ) : (
          <>
            <div className="bar reasons">
              {choice("", "All")}
              {"rows" in reasons &&
                reasons.rows.map(([text, count]) => choice(text ?? "", `${number(Number(count))} · ${text}`))}
            </div>
            <RejectedRows page={rows} />
            <Pager
              offset={offset}
              shown={rows.rows.length}
              pageSize={TABLE_PAGE_ROWS}
              total={reason ? null : table.quarantined}
              hasMore={rows.isCut}
              move={setOffset}
            />
          </>
        )
      }
    </Loaded>
  );
}
