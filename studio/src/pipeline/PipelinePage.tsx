import { ReactFlowProvider } from "@xyflow/react";
import { useDeferredValue, useMemo, type ReactNode } from "react";
import { Link } from "react-router-dom";
import { useGraph } from "../api/queries";
import { Button, Tabs } from "../components/Button";
import { Grid } from "../components/Grid";
import { Chip, Notice } from "../components/Notice";
import { tableAddress, useParameter } from "../lib/address";
import { number } from "../lib/format";
import { HEALTHS } from "../lib/health";
import { Canvas } from "./Canvas";
import { Details } from "./Details";
import { isTable, pipelineOf, reached, restricted, type Vertex } from "./model";

function List({ vertices, choose }: { vertices: Vertex[]; choose: (id: string) => void }): ReactNode {
  const rows = vertices
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .map(({ id, name, kind, health, facts, status, object }) => [
      object && isTable(object) ? (
        <Link to={tableAddress(object)}>{name}</Link>
      ) : (
        <Button className="link" onPress={() => choose(id)}>
          {name}
        </Button>
      ),
      kind,
      health ? <Chip health={health} /> : "",
      facts,
      status,
    ]);
  return <Grid label="Objects" columns={["Name", "Kind", "Health", "Size", "Status"]} rows={rows} />;
}

export function PipelinePage(): ReactNode {
  const graph = useGraph();
  const whole = useMemo(() => pipelineOf(graph), [graph]);
  const [typed, setTyped] = useParameter("filter");
  const [health, setHealth] = useParameter("health");
  const [view, setView] = useParameter("view", matchMedia("(max-width: 700px)").matches ? "List" : "Graph");
  const [chosenId, choose] = useParameter("chosen");
  const [only] = useParameter("only");
  const filter = useDeferredValue(typed.toLowerCase());
  const chosen = whole.vertices.find(({ id }) => id === chosenId);
  const [upstream, downstream] = [
    reached(whole.links, chosenId, "upstream"),
    reached(whole.links, chosenId, "downstream"),
  ];
  const lineage = new Set(chosen ? [chosenId, ...upstream, ...downstream] : []);
  const focus = chosen && only ? chosenId : "";
  const shown = restricted(whole, (vertex) =>
    focus
      ? lineage.has(vertex.id)
      : vertex.name.toLowerCase().includes(filter) && (!health || vertex.health === health),
  );
  return (
    <section className="pipeline-page">
      <h1 className="unseen">Pipeline</h1>
      <div className="bar">
        <input
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        {HEALTHS.map((each) => (
          <Button
            key={each}
            className={`chip ${each}`}
            aria-pressed={each === health}
            onPress={() => setHealth(each === health ? "" : each)}
          >
            {number(whole.vertices.filter((vertex) => vertex.health === each).length)} {each}
          </Button>
        ))}
        <Tabs label="View" tabs={["Graph", "List"]} chosen={view} choose={setView} />
      </div>
      <div className="pipeline">
        {whole.vertices.length === 0 ? (
          <Notice>
            There are no tables yet. Apply a project with ingot run, <Link to="/upload">upload a file</Link>, or{" "}
            <Link to="/sql">write SQL</Link>.
          </Notice>
        ) : shown.vertices.length === 0 ? (
          <Notice>Nothing matches the filter.</Notice>
        ) : view === "List" ? (
          <List vertices={shown.vertices} choose={choose} />
        ) : (
          <div className="canvas">
            <ReactFlowProvider key={focus || `${health} ${filter}`}>
              <Canvas pipeline={shown} chosen={chosenId} lineage={lineage} choose={choose} />
            </ReactFlowProvider>
          </div>
        )}
        {chosen && (
          <Details
            key={chosen.id}
            vertex={chosen}
            upstream={upstream.size}
            downstream={downstream.size}
            close={() => choose("")}
          />
        )}
      </div>
    </section>
  );
}
