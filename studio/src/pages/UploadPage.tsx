import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { Link } from "react-router-dom";
import { post, withQuery } from "../api/client";
import { useGraph } from "../api/queries";
import type { Rows } from "../api/types";
import { Button, Select } from "../components/Button";
import { Grid } from "../components/Grid";
import { Fault, Loaded, Notice, Remarks } from "../components/Notice";
import { tableAddress } from "../lib/address";
import { counted, records } from "../lib/format";

const MOST_MIB = 128;
const TYPED_OPTIONS = {
  FIELD_DELIMITER: "Separator",
  SKIP_HEADER: "Lines to skip",
  DATE_FORMAT: "Date format",
  DECIMAL_SEPARATOR: "Decimal mark",
  ENCODING: "Encoding",
  SHEET: "Sheet",
};
const FORMATS: [string, string][] = [
  ["", "By the file’s name"],
  ["CSV", "CSV"],
  ["JSON", "JSON"],
  ["PARQUET", "Parquet"],
];
const HEADERS: [string, string][] = [
  ["", "Automatic"],
  ["TRUE", "Has one"],
  ["FALSE", "Has none"],
];
const DUPLICATES: [string, string][] = [
  ["TRUE", "Skip it"],
  ["FALSE", "Load it again"],
];
const ON_ERROR: [string, string][] = [
  ["ABORT_STATEMENT", "Load nothing"],
  ["CONTINUE", "Load the other rows"],
];

type Options = Record<string, string>;

interface Load {
  outcome: Rows;
  remarks: string[];
}

function send<T>(part: string, file: File, options: Options): Promise<T> {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== ""));
  return post<T>(withQuery(`uploads/${part}`, { name: file.name, ...given }), file);
}

const rowsLoaded = ({ outcome }: Load): number => Number(records(outcome)[0]?.rows_loaded ?? 0);

function Preview({ preview }: { preview: Load & { rows: Rows; errors: Rows } }): ReactNode {
  const { rows, errors, remarks } = preview;
  return (
    <>
      <h2>How it is read: {counted(rowsLoaded(preview), "row")}</h2>
      <Remarks of={remarks} />
      <Grid label="Preview" columns={rows.columns} rows={rows.rows} />
      {rows.isCut && <p className="quiet">These are the first {rows.rows.length}.</p>}
      {errors.rows.length > 0 && <h2>{errors.isCut ? "The first lines" : "Lines"} that cannot be read</h2>}
      {errors.rows.length > 0 && <Grid label="Bad lines" columns={errors.columns} rows={errors.rows} />}
    </>
  );
}

function tableNameFor(file: File): string {
  return file.name
    .replace(/\..*/, "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^(?=\d|$)/, "t_");
}

function Destination({
  file,
  options,
  name,
  setName,
}: {
  file: File;
  options: Options;
  name: string;
  setName: (name: string) => void;
}): ReactNode {
  const { tables } = useGraph();
  const [skipsDuplicate, setSkipsDuplicate] = useState("TRUE");
  const [onError, setOnError] = useState("ABORT_STATEMENT");
  const load = useMutation({
    mutationFn: () =>
      send<Load & { table: string }>("load", file, {
        ...options,
        ON_ERROR: onError,
        SKIP_DUPLICATES: skipsDuplicate,
        table: name,
      }),
  });
  const loaded = tables.find((table) => table.name === load.data?.table);
  const isDone = load.data !== undefined && rowsLoaded(load.data) > 0;
  const rename = (text: string): void => {
    setName(text);
    load.reset();
  };
  return (
    <div className="panel">
      <div className="bar">
        <label>
          Into table
          <input list="tables" value={name} onChange={(event) => rename(event.target.value)} />
        </label>
        <datalist id="tables">
          {tables
            .filter(({ kind }) => kind === "table")
            .map((table) => (
              <option key={table.id} value={table.name} />
            ))}
        </datalist>
        <Select label="If a line is bad" value={onError} options={ON_ERROR} choose={setOnError} />
        <Select
          label="If it was loaded before"
          value={skipsDuplicate}
          options={DUPLICATES}
          choose={setSkipsDuplicate}
        />
        <Button once className="primary" disabled={load.isPending || isDone} onPress={() => load.mutate()}>
          {load.isPending ? "Loading…" : "Load"}
        </Button>
      </div>
      <p className="quiet">
        {tables.some((table) => table.name === name)
          ? "The rows are added to this table, by the names of its columns."
          : "A table of this name is made if there is none."}
      </p>
      <Fault of={load.error} />
      <Remarks of={load.data?.remarks} />
      {load.data && (
        <Notice>
          {counted(rowsLoaded(load.data), "row")} loaded into{" "}
          {loaded ? <Link to={tableAddress(loaded, { tab: "Rows" })}>{loaded.name}</Link> : name}.
        </Notice>
      )}
    </div>
  );
}

function Reading({ file }: { file: File }): ReactNode {
  const [options, setOptions] = useState<Options>({});
  const [name, setName] = useState(tableNameFor(file));
  const table = useGraph().tables.find(
    (one) => one.kind === "table" && one.name.toLowerCase() === name.trim().toLowerCase(),
  );
  const into = String(table?.id ?? "");
  const preview = useQuery({
    queryKey: ["upload", file.name, file.lastModified, options, into],
    queryFn: () => send<Load & { rows: Rows; errors: Rows }>("preview", file, { ...options, table: into }),
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <>
      <div className="bar options">
        <Select
          label="Format"
          value={options.TYPE ?? ""}
          options={FORMATS}
          choose={(TYPE) => setOptions({ ...options, TYPE })}
        />
        <Select
          label="Header"
          value={options.HEADER ?? ""}
          options={HEADERS}
          choose={(HEADER) => setOptions({ ...options, HEADER })}
        />
        {Object.entries(TYPED_OPTIONS).map(([key, label]) => (
          <label key={key}>
            {label}
            <input
              placeholder="Automatic"
              onBlur={(event) =>
                event.target.value !== (options[key] ?? "") && setOptions({ ...options, [key]: event.target.value })
              }
              onKeyDown={(event) =>
                event.key === "Enter" && setOptions({ ...options, [key]: event.currentTarget.value })
              }
            />
          </label>
        ))}
      </div>
      <Loaded query={preview}>{(found) => <Preview preview={found} />}</Loaded>
      <Destination file={file} options={options} name={name} setName={setName} />
    </>
  );
}

export function UploadPage(): ReactNode {
  const [file, setFile] = useState<File>();
  return (
    <section>
      <h1>Upload a file</h1>
      <label className="drop">
        Choose a file, or drop one on the field
        <input type="file" onChange={(event) => setFile(event.target.files?.[0])} />
      </label>
      {file && file.size > MOST_MIB * 2 ** 20 ? (
        <Notice level="error">An upload may have {MOST_MIB} MiB. Load a larger file with COPY INTO or a pipe.</Notice>
      ) : (
        file && <Reading key={`${file.name} ${file.lastModified}`} file={file} />
      )}
    </section>
  );
}
