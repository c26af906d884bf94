import { useState, type ReactNode } from "react";
import { useTableDetails, useTablePart } from "../api/queries";
import type { Rows, Table, Version } from "../api/types";
import { Button, Select } from "../components/Button";
import { Difference } from "../components/Code";
import { Grid, numeric } from "../components/Grid";
import { Loaded, Notice } from "../components/Notice";
import { records } from "../lib/format";
import { RowBrowser } from "./Rows";

function RowVersions({ table, history }: { table: Table; history: Rows }): ReactNode {
  const versions = records(history);
  const [between, setBetween] = useState<{ from: number; to: number }>();
  const options = versions.map(({ version, time }): [string, string] => [
    String(version),
    `${version} · ${time?.slice(0, 19)} UTC`,
  ]);
  const rows = versions.map((one) => [
    one.version,
    one.time?.slice(0, 19),
    one.operation,
    one.rows_inserted,
    one.rows_deleted,
    one.total_rows,
  ]);
  const compare = (index: number): ReactNode => {
    const [to, from] = [versions[index], versions[index + 1]];
    return (
      to &&
      from && (
        <Button className="link" onPress={() => setBetween({ from: Number(from.version), to: Number(to.version) })}>
          Changes
        </Button>
      )
    );
  };
  return (
    <>
      {between && (
        <div className="panel">
          <div className="bar">
            <Select
              label="From version"
              value={String(between.from)}
              options={options}
              choose={(from) => setBetween({ ...between, from: Number(from) })}
            />
            <Select
              label="To version"
              value={String(between.to)}
              options={options}
              choose={(to) => setBetween({ ...between, to: Number(to) })}
            />
            <Button onPress={() => setBetween(undefined)}>Close</Button>
          </div>
          <RowBrowser key={`${between.from} ${between.to}`} table={table} between={between} />
        </div>
      )}
      <Grid
        label="Versions"
        columns={[numeric("Version"), "Time (UTC)", "Operation", ...["Added", "Removed", "Rows"].map(numeric)]}
        rows={rows}
        action={compare}
      />
      {history.isCut && (
        <Notice level="warning">These are the latest. DESC HISTORY in a worksheet gives them all.</Notice>
      )}
    </>
  );
}

function DefinitionVersions({ versions }: { versions: Version[] }): ReactNode {
  const changes = versions.map(({ time, text }, i) => (
    <div key={i}>
      <h3>{time} UTC</h3>
      <Difference before={versions[i - 1]?.text ?? text} after={text} />
    </div>
  ));
  return versions.length > 0 ? (
    changes.toReversed()
  ) : (
    <Notice>Only the table’s owner sees its earlier definitions.</Notice>
  );
}

export function Versions({ table }: { table: Table }): ReactNode {
  return (
    <>
      <h2>Of its rows</h2>
      <Loaded query={useTablePart<Rows>(table, "versions")}>
        {(history) => <RowVersions table={table} history={history} />}
      </Loaded>
      <h2>Of its definition</h2>
      <Loaded query={useTableDetails(table)}>{({ versions }) => <DefinitionVersions versions={versions} />}</Loaded>
    </>
  );
}
