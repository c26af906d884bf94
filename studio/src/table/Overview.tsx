import type { ReactNode } from "react";
import { useTableDetails } from "../api/queries";
import type { Table } from "../api/types";
import { Code } from "../components/Code";
import { Grid } from "../components/Grid";
import { Loaded, Notice, Remarks } from "../components/Notice";

export function Overview({ table }: { table: Table }): ReactNode {
  return (
    <Loaded query={useTableDetails(table)}>
      {({ warnings, definition, columns }) => (
        <>
          <Remarks of={warnings} />
          <div className="halves">
            <div>
              <h2>{table.kind === "contract" ? "Contract" : "Definition"}</h2>
              <Code text={definition} language={table.kind === "contract" ? "text" : "sql"} />
            </div>
            <div>
              <h2>Columns</h2>
              <Grid
                label="Columns"
                columns={["Name", "Type", "Comment"]}
                rows={columns.map(({ name, type, comment }) => [name, type, comment])}
              />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

export function Stages({ table }: { table: Table }): ReactNode {
  return (
    <Loaded query={useTableDetails(table)}>
      {({ stages, warnings, refreshes }) => {
        const executor = refreshes.find((refresh) => refresh.executor)?.executor;
        return (
          <>
            {executor && (
              <p>
                The last refresh with work to do ran on this executor: <strong>{executor}</strong>.
              </p>
            )}
            <Remarks of={warnings} />
            {stages.length > 0 ? (
              <Code text={stages.join("\n")} language="text" />
            ) : (
              <Notice>There is no plan that you may see.</Notice>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
