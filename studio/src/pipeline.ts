import dagre from "@dagrejs/dagre";
import type { Graph, Page, Table } from "./api";
import { counted, freshness, health, html, notice, svg, tableAddress } from "./dom";

const WIDTH = 224;
const HEIGHT = 66;
const GAP = 64;
const TOP = 52;
const LAYERS = ["bronze", "silver", "", "gold"];

interface Point {
  x: number;
  y: number;
}

/** A contract's own steps are folded into its table. */
function shown(all: Table[]): Table[] {
  const byId = new Map(all.map((table) => [table.id, table]));
  const isStep = (table: Table | undefined): boolean => table?.isContract === true && table.quarantined === null;
  const sources = (id: number): number[] => (isStep(byId.get(id)) ? (byId.get(id)?.sources ?? []).flatMap(sources) : [id]);
  return all
    .filter((table) => !isStep(table))
    .map((table) => ({ ...table, sources: [...new Set(table.sources.flatMap(sources))].filter((id) => byId.has(id)) }));
}

/** Each layer starts to the right of the one before. */
function columnsOf(tables: Table[]): Map<number, number> {
  const byId = new Map(tables.map((table) => [table.id, table]));
  const columns = new Map<number, number>();
  const place = (table: Table, first: number): number => {
    if (!columns.has(table.id)) {
      const after = table.sources.flatMap((id) => byId.get(id) ?? []).map((source) => place(source, first) + 1);
      columns.set(table.id, Math.max(first, ...after));
    }
    return columns.get(table.id) ?? first;
  };
  for (const layer of LAYERS) {
    const first = Math.max(-1, ...columns.values()) + 1;
    for (const table of tables.filter((candidate) => candidate.layer === layer)) place(table, first);
  }
  return columns;
}

/** Dagre orders the tables within their columns, and leads the edges around them. */
function layOut(tables: Table[], columns: Map<number, number>): dagre.graphlib.Graph {
  const layout = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 18, edgesep: 8, ranksep: GAP });
  const column = (id: number): number => columns.get(id) ?? 0;
  layout.setNode("start", { width: 0, height: 0 });
  for (const table of tables) {
    layout.setNode(String(table.id), { width: WIDTH, height: HEIGHT });
    if (table.sources.length === 0) layout.setEdge("start", String(table.id), { minlen: column(table.id) + 1, weight: 50 });
    for (const id of table.sources) layout.setEdge(String(id), String(table.id), { minlen: column(table.id) - column(id) });
  }
  dagre.layout(layout);
  return layout;
}

function curve(points: Point[]): string {
  const step = (to: Point, i: number): string => {
    const from = points[i - 1];
    return from ? `C${(from.x + to.x) / 2},${from.y} ${(from.x + to.x) / 2},${to.y} ${to.x},${to.y}` : `M${to.x},${to.y}`;
  };
  return points.map(step).join("");
}

function fill(card: HTMLElement, table: Table): void {
  const used = table.targetSeconds > 0 ? Math.min(1, (table.lagSeconds ?? 0) / table.targetSeconds) : 0;
  card.className = `card ${health(table)}`;
  card.title = table.problem || table.name;
  card.style.setProperty("--used", String(used));
  const [, facts, state] = card.children;
  facts?.replaceChildren(counted(table.rows, "row"), table.quarantined ? html("b", {}, ` · ${table.quarantined} quarantined`) : "");
  state?.replaceChildren([freshness(table), table.target.toLowerCase()].filter(Boolean).join(" · ") || "table");
}

function bands(tables: Table[], layout: dagre.graphlib.Graph): HTMLElement[] {
  return LAYERS.filter((layer) => layer !== "" && tables.some((table) => table.layer === layer)).map((layer) => {
    const centres = tables.filter((table) => table.layer === layer).map((table) => layout.node(String(table.id)).x);
    const band = html("div", { class: `band ${layer}` }, layer);
    band.style.left = `${Math.min(...centres) - WIDTH / 2 - 16}px`;
    band.style.width = `${Math.max(...centres) - Math.min(...centres) + WIDTH + 32}px`;
    return band;
  });
}

function draw(tables: Table[], cards: Map<number, HTMLElement>): HTMLElement {
  const layout = layOut(tables, columnsOf(tables));
  const edges = layout.edges().filter((edge) => edge.v !== "start");
  const paths = edges.map((edge) => {
    const [from, to] = [layout.node(edge.v), layout.node(edge.w)];
    const between = layout.edge(edge).points.slice(2, -2);
    return svg("path", { d: curve([{ x: from.x + WIDTH / 2, y: from.y }, ...between, { x: to.x - WIDTH / 2, y: to.y }]) });
  });
  const { width = 0, height = 0 } = layout.graph();
  const canvas = html("div", { class: "canvas" }, ...bands(tables, layout), svg("svg", { width, height, style: `top:${TOP}px` }, ...paths));
  canvas.style.cssText = `width:${width + GAP}px;height:${height + TOP + 24}px`;
  for (const table of tables) {
    const { x, y } = layout.node(String(table.id));
    const card = html("a", { href: tableAddress(table) }, html("strong", {}, table.name), html("span"), html("span"));
    card.style.cssText = `left:${x - WIDTH / 2}px;top:${y - HEIGHT / 2 + TOP}px;width:${WIDTH}px;height:${HEIGHT}px`;
    cards.set(table.id, canvas.appendChild(card));
  }
  return canvas;
}

export function pipelinePage(): Page {
  const summary = html("div", { class: "legend" });
  const container = html("div", { class: "pipeline" });
  const cards = new Map<number, HTMLElement>();
  let drawn = "";
  const update = (graph: Graph): void => {
    const tables = shown(graph.tables);
    const shape = JSON.stringify(tables.map((table) => [table.id, table.name, table.sources]));
    if (shape !== drawn) container.replaceChildren(tables.length ? draw(tables, cards) : notice("note", "There are no tables yet. Apply a project with ingot run, or use the SQL page."));
    drawn = shape;
    for (const table of tables) fill(cards.get(table.id) ?? html("a"), table);
    const tally = (state: string): HTMLElement =>
      html("span", { class: `chip ${state}` }, `${tables.filter((table) => health(table) === state).length} ${state}`);
    summary.replaceChildren(...["ok", "stale", "failed", "suspended"].map(tally));
  };
  return { element: html("section", {}, summary, container), update };
}
