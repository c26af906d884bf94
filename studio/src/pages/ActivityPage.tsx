import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { useNavigate } from "react-router-dom";
import { get, withQuery } from "../api/client";
import { useGraph } from "../api/queries";
import type { Cell, Rows } from "../api/types";
import { Button } from "../components/Button";
import { Grid, numeric, Pager, TABLE_PAGE_ROWS } from "../components/Grid";
import { Chip, Loaded } from "../components/Notice";
import { CancelButton } from "../components/Running";
import { useParameter } from "../lib/address";
import { duration, number, records } from "../lib/format";
import { useLibrary } from "../worksheets/library";

function RunningNow(): ReactNode {
  const { running, tables, others } = useGraph();
  const nameOf = (id: number): string | undefined => [...tables, ...others].find((object) => object.id === id)?.name;
  const rows = running.map((activity) => [
    activity.kind,
    nameOf(activity.object) ?? <code>{activity.text}</code>,
    duration(activity.milliseconds / 1000),
    <CancelButton key={activity.id} activity={activity} />,
  ]);
  return (
    <Grid
      label="Running"
      columns={["Kind", "What", numeric("For"), "Action"]}
      rows={rows}
      empty="Nothing is running."
    />
  );
}

function QueryHistory(): ReactNode {
  const [search, setSearch] = useParameter("search");
  const [offset, setOffset] = useState(0);
  const address = withQuery("queries", { search, offset });
  const query = useQuery({ queryKey: [address], queryFn: () => get<Rows>(address), placeholderData: keepPreviousData });
  const library = useLibrary();
  const navigate = useNavigate();
  const lineOf = (entry: Record<string, Cell>): ReactNode[] => [
    entry.start_time?.slice(0, 19),
    entry.user_name,
    entry.error_message ? <Chip health="failed" /> : <Chip health="ok" />,
    number(Math.round(Number(entry.total_elapsed_time))),
    <>
      <code>{entry.query_text}</code>
      {entry.error_message}
    </>,
    <Button
      once
      className="link"
      onPress={() => void navigate(withQuery("/sql", { sheet: library.add(entry.query_text ?? "") }))}
    >
      Open
    </Button>,
  ];
  const searchFor = (text: string): void => {
    setSearch(text);
    setOffset(0);
  };
  return (
    <>
      <div className="bar">
        <input
          type="search"
          aria-label="Search statements"
          placeholder="Search statements"
          value={search}
          onChange={(event) => searchFor(event.target.value)}
        />
        <Button onPress={() => void query.refetch()}>Reload</Button>
      </div>
      <Loaded query={query}>
        {(page) => (
          <>
            <Grid
              label="Statements"
              columns={["Start (UTC)", "User", "Result", numeric("Took (ms)"), "Statement", "Action"]}
              rows={records(page).map(lineOf)}
            />
            <Pager
              offset={offset}
              shown={page.rows.length}
              pageSize={TABLE_PAGE_ROWS}
              hasMore={page.isCut}
              move={setOffset}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

export function ActivityPage(): ReactNode {
  return (
    <section>
      <h1>Activity</h1>
      <h2>Running now</h2>
      <RunningNow />
      <h2>Query history</h2>
      <QueryHistory />
    </section>
  );
}
