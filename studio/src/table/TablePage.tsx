import { useEffect, type ComponentType, type ReactNode } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router-dom";
import { withQuery } from "../api/client";
import { useGraph } from "../api/queries";
import type { Table } from "../api/types";
import { Tabs } from "../components/Button";
import { Chip, Notice, Problems } from "../components/Notice";
import { Running } from "../components/Running";
import { tableAddress, useParameter } from "../lib/address";
import { counted } from "../lib/format";
import { freshness, healthOf } from "../lib/health";
import { factsOf } from "../pipeline/model";
import { Lineage } from "./Lineage";
import { Overview, Stages } from "./Overview";
import { Profile } from "./Profile";
import { Quality } from "./Quality";
import { Quarantine } from "./Quarantine";
import { Refreshes } from "./Refreshes";
import { TableRows } from "./Rows";
import { TableActions } from "./TableActions";
import { Versions } from "./Versions";

function tabsOf(table: Table): Map<string, ComponentType<{ table: Table }>> {
  return new Map(
    Object.entries({
      Overview,
      Rows: TableRows,
      Profile,
      ...(table.kind === "contract" && { Quality }),
      ...(table.quarantined !== null && { Quarantine }),
      Lineage,
      ...(table.isDynamic && { Refreshes, Stages }),
      Versions,
    }),
  );
}

function useAddressedTable(): Table | undefined {
  const { tables } = useGraph();
  const { id, "*": nameInPath } = useParams();
  const [parameters] = useSearchParams();
  const navigate = useNavigate();
  const name = parameters.get("name") ?? nameInPath;
  const table = tables.find((one) => one.name === name) ?? tables.find((one) => String(one.id) === id);
  const moved =
    table &&
    (String(table.id) !== id || table.name !== name) &&
    tableAddress(table, { ...Object.fromEntries(parameters), name: table.name });
  useEffect(() => {
    if (moved) void navigate(moved, { replace: true });
  }, [moved, navigate]);
  return table;
}

function Heading({ table }: { table: Table }): ReactNode {
  const facts = [table.kind, factsOf(table), freshness(table), table.target && `target ${table.target.toLowerCase()}`];
  if (table.pending > 0) facts.push(`${counted(table.pending, "changed row")} pending`);
  return (
    <div>
      <h1>
        {table.name} <Chip health={healthOf(table)} />
      </h1>
      <p className="quiet">
        {facts.filter(Boolean).join(" · ")} · <Link to={withQuery("/", { chosen: table.id })}>in the pipeline</Link>
      </p>
      {table.comment && <p>{table.comment}</p>}
    </div>
  );
}

export function TablePage(): ReactNode {
  const table = useAddressedTable();
  const [tab, setTab] = useParameter("tab", "Overview");
  if (!table) return <Notice level="error">This table does not exist, or you may not see it.</Notice>;
  const tabs = tabsOf(table);
  const Tab = tabs.get(tab) ?? Overview;
  return (
    <section>
      <div className="heading">
        <Heading table={table} />
        <TableActions key={table.id} table={table} />
      </div>
      <Problems of={table.problems} />
      <Tabs label="Parts" tabs={[...tabs.keys()]} chosen={tab} choose={setTab} />
      <Tab key={table.id} table={table} />
      <div className="floating">
        <Running object={table.id} />
      </div>
    </section>
  );
}
