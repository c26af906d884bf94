import {
  Background,
  Controls,
  Handle,
  MiniMap,
  Position,
  ReactFlow,
  useReactFlow,
  useStore,
  type Edge,
  type Node,
  type NodeProps,
} from "@xyflow/react";
import { memo, useEffect, useMemo, type ReactNode } from "react";
import { Link as Anchor } from "react-router-dom";
import { tableAddress } from "../lib/address";
import { theme } from "../lib/theme";
import { CARD, layOut } from "./layout";
import { isTable, type Link, type Pipeline, type Vertex } from "./model";

type CardData = Pick<Vertex, "name" | "kind" | "facts" | "status"> & { classes: string; address: string };
type CardNode = Node<CardData>;

function Card({ data }: NodeProps<CardNode>): ReactNode {
  return (
    <div className={data.classes}>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <button type="button" aria-label={`Highlight the ${data.kind} ${data.name}`}>
        {data.kind}
      </button>
      {data.address ? (
        <Anchor to={data.address} title={data.name} onClick={(event) => event.stopPropagation()}>
          {data.name}
        </Anchor>
      ) : (
        <strong title={data.name}>{data.name}</strong>
      )}
      <span>{data.facts}</span>
      <span className="status">{data.status}</span>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

// The graph is read each second, and most cards stay as they are.
const NODE_TYPES = { card: memo(Card, (before, after) => JSON.stringify(before.data) === JSON.stringify(after.data)) };
const HANDLES = [
  { type: "target" as const, position: Position.Left, x: 0, y: CARD.height / 2 },
  { type: "source" as const, position: Position.Right, x: CARD.width, y: CARD.height / 2 },
];

function dataOf({ name, kind, layer, health, facts, status, isRunning, object }: Vertex, emphasis: string): CardData {
  return {
    name,
    kind: [layer, kind].join(" ").trim(),
    facts,
    status: isRunning ? ["running", status].filter(Boolean).join(" · ") : status,
    classes: ["card", layer, health, isRunning && "running", kind === "source" && "external", emphasis]
      .filter(Boolean)
      .join(" "),
    address: object && isTable(object) ? tableAddress(object) : "",
  };
}

const FIT = { maxZoom: 1, padding: 0.04 };
const LEAST_LEGIBLE_ZOOM = 0.25;

/** Brings a lineage into view when it is chosen, and again once the panel beside it has taken its room. */
function Framing({ ids }: { ids: string[] }): ReactNode {
  const { fitView } = useReactFlow();
  const width = useStore((state) => state.width);
  const wanted = JSON.stringify(ids);
  useEffect(() => {
    const nodes = (JSON.parse(wanted) as string[]).map((id) => ({ id }));
    if (nodes.length > 0) void fitView({ ...FIT, nodes });
  }, [wanted, width, fitView]);
  return null;
}

interface Props {
  pipeline: Pipeline;
  chosen: string;
  /** The chosen vertex with all upstream and downstream of it; empty if none is chosen. */
  lineage: Set<string>;
  choose: (id: string) => void;
}

export function Canvas({ pipeline: { vertices, links }, chosen, lineage, choose }: Props): ReactNode {
  const isFar = useStore((state) => state.transform[2] < LEAST_LEGIBLE_ZOOM);
  const shape = JSON.stringify([vertices.map(({ id }) => id), links]);
  const positions = useMemo(() => layOut(...(JSON.parse(shape) as [string[], Link[]])), [shape]);
  const emphasis = (...ids: string[]): string =>
    lineage.size === 0 ? "" : ids.every((id) => lineage.has(id)) ? "related" : "unrelated";
  const nodes = vertices.map((vertex): CardNode => ({
    id: vertex.id,
    type: "card",
    position: positions.get(vertex.id) ?? { x: 0, y: 0 },
    data: dataOf(vertex, vertex.id === chosen ? "chosen" : emphasis(vertex.id)),
    ...CARD,
    measured: CARD,
    handles: HANDLES,
  }));
  const edges = links.map(([source, target]): Edge => ({
    id: `${source}>${target}`,
    source,
    target,
    className: emphasis(source, target),
  }));
  return (
    <ReactFlow
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      colorMode={theme.useValue()}
      onNodeClick={(_event, node) => choose(node.id === chosen ? "" : node.id)}
      onPaneClick={() => choose("")}
      fitView
      fitViewOptions={FIT}
      className={isFar ? "far" : undefined}
      minZoom={0.01}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      onlyRenderVisibleElements={nodes.length > 100}
      proOptions={{ hideAttribution: true }}
    >
      <Framing ids={[...lineage]} />
      <Background />
      <Controls showInteractive={false} />
      {nodes.length > 30 && (
        <MiniMap pannable zoomable nodeClassName={(node: CardNode) => node.data.classes.replace("card", "")} />
      )}
    </ReactFlow>
  );
}
