import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { get, getFile, withQuery } from "../api/client";
import type { Rows } from "../api/types";
import { Button, Tabs } from "../components/Button";
import { Grid, Pager } from "../components/Grid";
import { Fault, Notice, Remarks } from "../components/Notice";
import { counted, download } from "../lib/format";
import type { Connection, KeptRows, Run, StatementFailure } from "./connection";
import { ResultChart } from "./ResultChart";

const PAGE_ROWS = 200;

function ResultRows({
  first,
  address,
  run,
  took,
}: {
  first: KeptRows;
  address: string;
  run: number;
  took: string;
}): ReactNode {
  const [offset, setOffset] = useState(0);
  const [view, setView] = useState("Table");
  const { data: page = first, error } = useQuery({
    queryKey: [address, run, offset],
    queryFn: () => (offset === 0 ? first : get<Rows>(withQuery(address, { offset }))),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 0,
  });
  const save = useMutation({
    mutationFn: async (format: string) => download(`result.${format}`, await getFile(withQuery(address, { format }))),
  });
  return (
    <>
      <div className="bar">
        <Tabs label="View" tabs={["Table", "Chart"]} chosen={view} choose={setView} />
        <Button once onPress={() => save.mutate("csv")}>
          CSV
        </Button>
        <Button once onPress={() => save.mutate("parquet")}>
          Parquet
        </Button>
        <span className="quiet">
          {counted(first.total, "row")} · {took}
        </span>
      </div>
      {first.isCut && (
        <Notice level="warning">
          The result has more. Only its first {counted(first.total, "row")} can be shown or downloaded.
        </Notice>
      )}
      <Fault of={error ?? save.error} />
      {!error &&
        (view === "Chart" ? (
          <ResultChart page={page} />
        ) : (
          <Grid label={`Result ${first.index + 1}`} columns={page.columns} rows={page.rows} />
        ))}
      <Pager
        offset={offset}
        shown={page.rows.length}
        pageSize={PAGE_ROWS}
        total={first.total}
        hasMore={offset + PAGE_ROWS < first.total}
        move={setOffset}
      />
    </>
  );
}

function StatementFault({
  run,
  failure,
  goTo,
}: {
  run: Run;
  failure: StatementFailure;
  goTo: (position: number) => void;
}): ReactNode {
  const position = run.start + failure.position;
  const lines = run.text.slice(0, position).split("\n");
  return (
    <Notice level="error">
      <Button className="link" onPress={() => goTo(position)}>
        Line {lines.length}, column {[...(lines.at(-1) ?? "")].length + 1}
      </Button>
      : {failure.message}
      {failure.hint && <span className="hint">{failure.hint}</span>}
    </Notice>
  );
}

export function Results({ connection, goTo }: { connection: Connection; goTo: (position: number) => void }): ReactNode {
  const run = connection.lastRun.useValue();
  if (run.isRunning)
    return (
      <p className="busy" role="status">
        Running…
      </p>
    );
  if (run.fault) return <Fault of={run.fault} />;
  // A script ends at its first error, which must not be hidden below long results.
  const faultFirst = [...run.results.entries()].toSorted(([, a], [, b]) => Number("error" in b) - Number("error" in a));
  return faultFirst.map(([i, outcome]) => {
    const took = `${Math.round(outcome.milliseconds)} ms`;
    return (
      <div className="outcome" key={`${run.number} ${i}`}>
        <Remarks of={outcome.remarks} />
        {"error" in outcome ? (
          <StatementFault run={run} failure={outcome} goTo={goTo} />
        ) : "rows" in outcome ? (
          <ResultRows
            first={outcome}
            address={connection.address(`results/${outcome.index}`)}
            run={run.number}
            took={took}
          />
        ) : (
          <p className="quiet">
            Statement {i + 1} is done · {took}
          </p>
        )}
      </div>
    );
  });
}
