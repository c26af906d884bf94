import type { ReactNode } from "react";
import { Link } from "react-router-dom";
import { get, withQuery } from "../api/client";
import { useDefinitions, useFollowing, useGraph } from "../api/queries";
import type { Cell, Definition, Rows, RowsOrFailure, Table } from "../api/types";
import { Grid } from "../components/Grid";
import { Fault, Loaded, Notice } from "../components/Notice";
import { tableAddress } from "../lib/address";
import { records } from "../lib/format";
import { isTable, pipelineOf, reached, type Vertex } from "../pipeline/model";

type Edge = Record<string, Cell>;

function Neighbours({ title, vertices }: { title: string; vertices: Vertex[] }): ReactNode {
  const addressOf = ({ id, object }: Vertex): string =>
    object && isTable(object) ? tableAddress(object, { tab: "Lineage" }) : withQuery("/", { chosen: id });
  const rows = vertices.map((vertex) => [<Link to={addressOf(vertex)}>{vertex.name}</Link>, vertex.kind]);
  return (
    <div>
      <h2>{title}</h2>
      <Grid label={title} columns={["Name", "Kind"]} rows={rows} empty="There is none." />
    </div>
  );
}

function Columns({ edges, definitions }: { edges: Rows & { path: string[] }; definitions: Definition[] }): ReactNode {
  const source = (edge: Edge): unknown[] => [edge.source_database, edge.source_schema, edge.source_name];
  const target = (edge: Edge): unknown[] => [edge.database_name, edge.schema_name, edge.name];
  const same = (a: unknown[], b: unknown[]): boolean => a.every((part, i) => part === b[i]);
  const link = (path: unknown[], column: Cell | undefined): ReactNode => {
    const table = definitions.find((one) => one.hasPage && same(one.path, path));
    const text = `${table?.name ?? path.slice(1).join(".")}.${column}`;
    return table ? <Link to={tableAddress(table, { tab: "Lineage" })}>{text}</Link> : text;
  };
  const all = records(edges);
  const inward = all
    .filter((edge) => same(target(edge), edges.path))
    .map((edge) => [
      edge.column_name,
      edge.source_kind === "PIPE" ? `the pipe ${edge.written_by}` : link(source(edge), edge.source_column),
    ]);
  const outward = all
    .filter((edge) => edge.source_kind !== "PIPE" && same(source(edge), edges.path))
    .map((edge) => [edge.source_column, link(target(edge), edge.column_name)]);
  return (
    <>
      {edges.isCut && <Notice level="warning">There are more than these. sys.column_lineage has them all.</Notice>}
      <div className="halves">
        <div>
          <h2>Where its columns come from</h2>
          <Grid label="Sources of columns" columns={["Column", "From"]} rows={inward} empty="From no other." />
        </div>
        <div>
          <h2>Where its columns go</h2>
          <Grid label="Uses of columns" columns={["Column", "To"]} rows={outward} empty="To no other." />
        </div>
      </div>
    </>
  );
}

export function Lineage({ table }: { table: Table }): ReactNode {
  const graph = useGraph();
  const { vertices, links } = pipelineOf(graph);
  const definitions = useDefinitions("present").data ?? [];
  const edges = useFollowing([table.id, "lineage"], graph.epoch, () =>
    get<RowsOrFailure & { path: string[] }>(`tables/${table.id}/lineage`),
  );
  const nearestFirst = (ids: Set<string>): Vertex[] =>
    [...ids].flatMap((id) => vertices.find((vertex) => vertex.id === id) ?? []);
  return (
    <>
      <div className="halves">
        <Neighbours title="Upstream" vertices={nearestFirst(reached(links, String(table.id), "upstream"))} />
        <Neighbours title="Downstream" vertices={nearestFirst(reached(links, String(table.id), "downstream"))} />
      </div>
      <Loaded query={edges}>
        {(found) => ("error" in found ? <Fault of={found} /> : <Columns edges={found} definitions={definitions} />)}
      </Loaded>
    </>
  );
}
