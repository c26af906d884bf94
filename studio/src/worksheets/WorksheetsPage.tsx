import { useEffect, useRef, useState, type ReactNode } from "react";
import { Link } from "react-router-dom";
import { withQuery } from "../api/client";
import { Button } from "../components/Button";
import { Chip } from "../components/Notice";
import { useParameter } from "../lib/address";
import { download } from "../lib/format";
import { connectionOf, type Run } from "./connection";
import { Editor, type EditorHandle, type Mark } from "./Editor";
import { useLibrary, type Worksheet } from "./library";
import { Results } from "./Results";

/** The last run's error, for as long as the text is the one that was run. */
function markOf(run: Run, text: string): Mark | undefined {
  const last = run.results.at(-1);
  return last && "error" in last && run.text === text
    ? { position: run.start + last.position, message: last.message }
    : undefined;
}

function SheetBar({ sheet }: { sheet: Worksheet }): ReactNode {
  const library = useLibrary();
  const [isAsking, setAsking] = useState(false);
  const earlier = sheet.versions.findLastIndex(({ text }) => text !== sheet.text);
  const remove = (): void => {
    void connectionOf(sheet.id).send("close");
    library.remove(sheet.id);
  };
  return (
    <div className="bar">
      <input
        className="title"
        aria-label="Worksheet name"
        value={sheet.name}
        onChange={(event) => library.edit(sheet.id, { name: event.target.value })}
      />
      <Link
        to={withQuery("/compare", {
          before: `sheet ${sheet.id}`,
          version: earlier < 0 ? "" : earlier,
          after: `sheet ${sheet.id}`,
        })}
      >
        Compare
      </Link>
      <Button onPress={() => download(`${sheet.name}.sql`, new Blob([sheet.text]))}>Download</Button>
      <Button once onPress={() => setAsking(!isAsking)}>
        {isAsking ? "Keep" : "Delete"}
      </Button>
      {isAsking && (
        <Button once className="danger" onPress={remove}>
          Delete for good
        </Button>
      )}
    </div>
  );
}

function Sheet({ sheet }: { sheet: Worksheet }): ReactNode {
  const library = useLibrary();
  const editor = useRef<EditorHandle>(null);
  const connection = connectionOf(sheet.id);
  const last = connection.lastRun.useValue();
  const run = (): void => {
    const selection = editor.current?.selection();
    const { from, to } = selection && !selection.empty ? selection : { from: 0, to: sheet.text.length };
    library.keepVersion(sheet.id);
    void connection.run(sheet.text, from, to);
  };
  return (
    <div>
      <SheetBar sheet={sheet} />
      <Editor
        ref={editor}
        id={sheet.id}
        text={sheet.text}
        schema={last.schema}
        mark={markOf(last, sheet.text)}
        edit={(text) => library.edit(sheet.id, { text })}
        run={run}
      />
      <div className="bar">
        <Button once className="primary" disabled={last.isRunning} onPress={run}>
          Run
        </Button>
        <Button disabled={!last.isRunning} onPress={() => void connection.send("cancel")}>
          Cancel
        </Button>
        {last.schema && <code>{last.schema}</code>}
        {last.transaction !== "none" && (
          <Chip health={last.transaction === "open" ? "stale" : "failed"}>transaction {last.transaction}</Chip>
        )}
        <span className="quiet">Ctrl-Enter runs the selection, or everything. Tab completes a word.</span>
      </div>
      <Results connection={connection} goTo={(position) => editor.current?.goTo(position)} />
    </div>
  );
}

export function WorksheetsPage(): ReactNode {
  const library = useLibrary();
  const sheets = library.sheets.useValue();
  const [id, open] = useParameter("sheet");
  const sheet = sheets.find((one) => one.id === (id || library.lastOpened.get())) ?? sheets[0];
  const opened = sheet?.id ?? "";
  useEffect(() => library.lastOpened.set(opened), [library, opened]);
  return (
    <section className="worksheets">
      <h1 className="unseen">Worksheets</h1>
      <nav aria-label="Saved worksheets">
        <Button once onPress={() => open(library.add())}>
          New worksheet
        </Button>
        {sheets.map((one) => (
          <Button key={one.id} className="entry" aria-pressed={one === sheet} onPress={() => open(one.id)}>
            {one.name || "Untitled"}
          </Button>
        ))}
      </nav>
      {sheet && <Sheet key={sheet.id} sheet={sheet} />}
    </section>
  );
}
