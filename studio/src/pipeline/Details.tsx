import type { ReactNode } from "react";
import { Link } from "react-router-dom";
import { useDefinitions } from "../api/queries";
import { Button } from "../components/Button";
import { Code } from "../components/Code";
import { Chip, Loaded, Problems } from "../components/Notice";
import { Running } from "../components/Running";
import { tableAddress, useParameter } from "../lib/address";
import { TableActions } from "../table/TableActions";
import { isTable, type Vertex } from "./model";

function WriterDefinition({ id }: { id: number }): ReactNode {
  return (
    <Loaded query={useDefinitions("present")}>
      {(all) => <Code language="sql" text={all.find((one) => one.id === id)?.text ?? ""} />}
    </Loaded>
  );
}

/** The panel beside the graph, for the chosen vertex. */
export function Details({
  vertex,
  upstream,
  downstream,
  close,
}: {
  vertex: Vertex;
  upstream: number;
  downstream: number;
  close: () => void;
}): ReactNode {
  const { object } = vertex;
  const [only, setOnly] = useParameter("only");
  return (
    <section className="panel details" aria-label="Details">
      <h2>{object && isTable(object) ? <Link to={tableAddress(object)}>{vertex.name}</Link> : vertex.name}</h2>
      <p>
        {vertex.health && <Chip health={vertex.health} />}{" "}
        {[vertex.kind, vertex.facts, vertex.status].filter(Boolean).join(" · ")}
      </p>
      {object?.comment && <p>{object.comment}</p>}
      <p className="quiet">
        {upstream} upstream, {downstream} downstream
      </p>
      <div className="bar">
        <Button aria-pressed={only !== ""} onPress={() => setOnly(only ? "" : "lineage")}>
          Hide the rest
        </Button>
        <Button onPress={close}>Close</Button>
      </div>
      {object && <Problems of={object.problems} />}
      {object && <Running object={object.id} />}
      {object && (isTable(object) ? <TableActions table={object} /> : <WriterDefinition id={object.id} />)}
    </section>
  );
}
