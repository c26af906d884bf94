import dagre from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";
import { reached, type Link } from "./model";

export const CARD = { width: 216, height: 82 };
const GAP = 48;

interface Block {
  width: number;
  height: number;
  positions: [string, XYPosition][];
}

function components(ids: string[], links: Link[]): { ids: string[]; links: Link[] }[] {
  const bothWays = links.flatMap(([from, to]): Link[] => [
    [from, to],
    [to, from],
  ]);
  const linked = new Set(links.flat());
  const firstOf = new Map<string, string>();
  for (const id of ids) {
    if (!firstOf.has(id))
      for (const member of [id, ...(linked.has(id) ? reached(bothWays, id, "downstream") : [])])
        firstOf.set(member, id);
  }
  const linksOf = Map.groupBy(links, ([from]) => firstOf.get(from));
  return [...Map.groupBy(ids, (id) => firstOf.get(id))].map(([first, members]) => ({
    ids: members,
    links: linksOf.get(first) ?? [],
  }));
}

function blockOf({ ids, links }: { ids: string[]; links: Link[] }): Block {
  // The default ranker gives shorter edges, but takes many seconds for a large graph.
  const ranker = ids.length > 200 ? "longest-path" : "network-simplex";
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 16, edgesep: 4, ranksep: GAP, ranker });
  for (const id of ids) graph.setNode(id, { ...CARD });
  for (const [from, to] of links) graph.setEdge(from, to, {});
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    positions: ids.map((id) => [id, { x: graph.node(id).x - CARD.width / 2, y: graph.node(id).y - CARD.height / 2 }]),
  };
}

/** Lays out each connected part by itself, and packs the parts in rows, the largest first. */
export function layOut(ids: string[], links: Link[]): Map<string, XYPosition> {
  const blocks = components(ids, links)
    .map(blockOf)
    .sort((a, b) => b.height - a.height || b.width - a.width);
  const area = blocks.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const rowWidth = Math.max(Math.sqrt(2 * area), ...blocks.map(({ width }) => width));
  const positions = new Map<string, XYPosition>();
  let [left, top, bottom] = [0, 0, 0];
  for (const block of blocks) {
    if (left + block.width > rowWidth) [left, top] = [0, bottom + GAP];
    for (const [id, { x, y }] of block.positions) positions.set(id, { x: left + x, y: top + y });
    [left, bottom] = [left + block.width + GAP, Math.max(bottom, top + block.height)];
  }
  return positions;
}
