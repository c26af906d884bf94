import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { get } from "../api/client";
import type { Cell, Table } from "../api/types";
import { Button } from "../components/Button";
import { Grid, numeric } from "../components/Grid";
import { Loaded } from "../components/Notice";
import { number, percent, utc } from "../lib/format";

type ColumnProfile = { name: string; rows: string; values: string } & Record<
  "distinct" | "least" | "greatest" | "mean",
  Cell
>;

function lineOf({ name, rows, values, distinct, least, greatest, mean }: ColumnProfile): ReactNode[] {
  const filled = (
    <>
      <meter aria-label={`Values in ${name}`} max={Number(rows) || 1} value={Number(values)} />{" "}
      {percent(Number(values), Number(rows))}
    </>
  );
  const counts = [number(Number(rows) - Number(values)), distinct === null ? "" : number(Number(distinct))];
  return [
    name,
    filled,
    ...counts,
    least ?? "",
    greatest ?? "",
    mean === null ? "" : Number(mean).toLocaleString("en-US", { maximumSignificantDigits: 7 }),
  ];
}

/** A profile reads the whole table, so it does not follow the changes by itself. */
export function Profile({ table }: { table: Table }): ReactNode {
  const query = useQuery({
    queryKey: [table.id, "profile"],
    queryFn: () => get<ColumnProfile[]>(`tables/${table.id}/profile`),
    refetchOnWindowFocus: false,
  });
  const columns = [
    "Column",
    "Filled",
    numeric("NULLs"),
    numeric("Distinct"),
    "Least",
    "Greatest",
    numeric("Mean (7 digits)"),
  ];
  return (
    <>
      <Loaded query={query}>
        {(profiles) => <Grid label="Profile" columns={columns} rows={profiles.map(lineOf)} />}
      </Loaded>
      <div className="bar">
        <Button disabled={query.isFetching} onPress={() => void query.refetch()}>
          Profile again
        </Button>
        {query.data && <span className="quiet">Of all rows, at {utc(query.dataUpdatedAt / 1000)} UTC</span>}
      </div>
    </>
  );
}
