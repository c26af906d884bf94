import type { Graph, Table, Writer } from "../api/types";
import { counted, number } from "../lib/format";
import { freshness, healthOf, type Health } from "../lib/health";

export interface Vertex {
  id: string;
  name: string;
  kind: string;
  layer: string;
  /** A source has none, as its pipe has its problems. */
  health?: Health;
  facts: string;
  status: string;
  isRunning: boolean;
  object?: Table | Writer;
}

export type Link = [from: string, to: string];

export interface Pipeline {
  vertices: Vertex[];
  links: Link[];
}

export const isTable = (object: Table | Writer): object is Table => "revision" in object;

const joined = (...parts: (string | false)[]): string => parts.filter(Boolean).join(" · ");

export function factsOf(table: Table): string {
  return joined(
    table.rows !== null && counted(table.rows, "row"),
    !!table.quarantined && `${number(table.quarantined)} quarantined`,
  );
}

function vertexOf(object: Table | Writer, running: Set<number>): Vertex {
  const health = healthOf(object);
  const trouble = health !== "ok" && (object.problems[0]?.kind ?? "").replaceAll("_", " ");
  const common = {
    id: String(object.id),
    name: object.name,
    kind: object.kind,
    health,
    isRunning: running.has(object.id),
    object,
  };
  if (!isTable(object))
    return { ...common, layer: "", facts: object.schedule ?? "", status: joined(trouble, object.isPaused && "paused") };
  const pending = object.pending > 0 && `${number(object.pending)} pending`;
  return {
    ...common,
    layer: object.layer,
    facts: factsOf(object),
    status: joined(trouble, freshness(object), pending),
  };
}

/** A contract stands for its hidden steps, and for its quarantine unless that is read or has a problem. */
export function pipelineOf({ tables, others, running }: Graph): Pipeline {
  const busy = new Set(running.map(({ object }) => object));
  const read = new Set([...tables, ...others].flatMap(({ reads }) => reads));
  const isShown = (table: Table): boolean =>
    table.kind !== "step" && (table.kind !== "quarantine" || read.has(table.id) || healthOf(table) === "failed");
  const objects = [...tables.filter(isShown), ...others];
  const vertices = objects.map((object) => vertexOf(object, busy));
  for (const source of new Set(others.flatMap((writer) => writer.source || [])))
    vertices.push({
      id: `source ${source}`,
      name: source,
      kind: "source",
      layer: "",
      facts: "",
      status: "",
      isRunning: false,
    });
  const ids = new Set(vertices.map(({ id }) => id));
  const links = [
    ...objects.flatMap(({ id, reads }) => reads.map((from): Link => [String(from), String(id)])),
    ...others.flatMap(({ id, writes }) => writes.map((to): Link => [String(id), String(to)])),
    ...others.map(({ id, source }): Link => [`source ${source}`, String(id)]),
  ];
  return { vertices, links: links.filter(([from, to]) => ids.has(from) && ids.has(to)) };
}

/** Everything that `start` leads to in that direction, without itself. */
export function reached(links: Link[], start: string, direction: "upstream" | "downstream"): Set<string> {
  const [near, far] = direction === "downstream" ? ([0, 1] as const) : ([1, 0] as const);
  const next = Map.groupBy(links, (link) => link[near]);
  const found = new Set([start]);
  for (const id of found) for (const link of next.get(id) ?? []) found.add(link[far]);
  found.delete(start);
  return found;
}

export function restricted({ vertices, links }: Pipeline, keeps: (vertex: Vertex) => boolean): Pipeline {
  const kept = vertices.filter(keeps);
  const ids = new Set(kept.map(({ id }) => id));
  return { vertices: kept, links: links.filter(([from, to]) => ids.has(from) && ids.has(to)) };
}
