import type { ReactNode } from "react";
import { useTableDetails } from "../api/queries";
import type { Refresh, Table } from "../api/types";
import { Chart } from "../components/Chart";
import { Grid, numeric } from "../components/Grid";
import { Loaded } from "../components/Notice";
import { number, utc } from "../lib/format";

/** A table's lag is longest just before a refresh commits. */
function lagsOf(done: Refresh[]): Map<Refresh, number> {
  return new Map(
    done.map((refresh, i) => [refresh, Math.round((refresh.end - (done[i - 1] ?? refresh).dataTime) * 100) / 100]),
  );
}

function History({ refreshes, targetSeconds }: { refreshes: Refresh[]; targetSeconds: number }): ReactNode {
  const done = refreshes.filter(({ state }) => state === "SUCCEEDED").toReversed();
  const lags = lagsOf(done);
  const x = { kind: "time" as const, values: done.map(({ end }) => end) };
  const target = targetSeconds > 0 ? [{ label: "target", values: done.map(() => targetSeconds) }] : [];
  const changes = [
    { label: "added", values: done.map(({ inserted }) => inserted) },
    { label: "removed", values: done.map(({ deleted }) => deleted) },
  ];
  const columns = [
    "Time (UTC)",
    "Action",
    "Executor",
    ...["Added", "Removed", "Took (ms)", "Lag (s)"].map(numeric),
    "Note",
  ];
  const lineOf = (refresh: Refresh): string[] => [
    utc(refresh.end),
    (refresh.state === "SUCCEEDED" && refresh.action) || refresh.state,
    refresh.executor ?? "",
    ...[refresh.inserted, refresh.deleted, refresh.milliseconds].map(number),
    String(lags.get(refresh) ?? ""),
    refresh.note,
  ];
  return (
    <>
      {done.length > 0 && (
        <div className="charts">
          <Chart title="Lag, seconds" x={x} series={[{ label: "lag", values: [...lags.values()] }, ...target]} />
          <Chart
            title="Refresh time, ms"
            x={x}
            series={[{ label: "time", values: done.map(({ milliseconds }) => milliseconds) }]}
          />
          <Chart title="Changed rows" x={x} series={changes} />
        </div>
      )}
      <Grid
        label="Refreshes"
        columns={columns}
        rows={refreshes.map(lineOf)}
        empty="There is no refresh that you may see."
      />
      <p className="quiet">These are the latest {refreshes.length}. sys.refresh_history has all that are kept.</p>
    </>
  );
}

export function Refreshes({ table }: { table: Table }): ReactNode {
  return (
    <Loaded query={useTableDetails(table)}>
      {({ refreshes }) => <History refreshes={refreshes} targetSeconds={table.targetSeconds} />}
    </Loaded>
  );
}
