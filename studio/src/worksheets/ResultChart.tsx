import { useState, type ReactNode } from "react";
import type { Cell, Column, Rows } from "../api/types";
import { Select } from "../components/Button";
import { Chart, type Axis } from "../components/Chart";
import { Notice } from "../components/Notice";

function secondsOf(text: string): number {
  const iso = text.includes(" ") ? text.replace(" ", "T") : `${text}T00:00:00`;
  return Date.parse(/[+-]\d\d$/.test(iso) ? `${iso}:00` : /[+-]\d\d:\d\d$/.test(iso) ? iso : `${iso}Z`) / 1000;
}

/** A line needs its points in order. Values that cannot be placed on one are drawn as bars. */
function plotted(rows: Cell[][], index: number, column: Column): [Axis, Cell[][]] {
  const kind = /^(DATE|TIMESTAMP)/.test(column.type ?? "") ? "time" : "number";
  const place = (row: Cell[]): number => (kind === "time" ? secondsOf : Number)(row[index] ?? "none");
  if ((kind === "number" && !column.isNumber) || !rows.map(place).every(Number.isFinite))
    return [{ kind: "category", values: rows.map((row) => row[index] ?? "NULL") }, rows];
  const sorted = rows.toSorted((a, b) => place(a) - place(b));
  return [{ kind, values: sorted.map(place) }, sorted];
}

export function ResultChart({ page: { columns, rows } }: { page: Rows }): ReactNode {
  const [across, setAcross] = useState(0);
  const [measure, setMeasure] = useState("");
  const options = columns.map(({ name }, i): [string, string] => [String(i), name]);
  const measures = options.filter((_, i) => columns[i]?.isNumber && i !== across);
  const [x, points] = plotted(rows, across, columns[across] ?? { name: "" });
  const valuesOf = (index: number): (number | null)[] =>
    points.map((row) => Number(row[index] ?? NaN)).map((value) => (Number.isFinite(value) ? value : null));
  const chosen = measures.some(([key]) => key === measure) ? measures.filter(([key]) => key === measure) : measures;
  return (
    <>
      <div className="bar">
        <Select label="Across" value={String(across)} options={options} choose={(index) => setAcross(Number(index))} />
        <Select label="Values" value={measure} options={[["", "All numbers"], ...measures]} choose={setMeasure} />
      </div>
      {chosen.length > 0 && rows.length > 0 ? (
        <Chart
          title={chosen.map(([, name]) => name).join(", ")}
          x={x}
          series={chosen.map(([key, label]) => ({ label, values: valuesOf(Number(key)) }))}
        />
      ) : (
        <Notice>A chart needs rows, and a column of numbers beside the one across.</Notice>
      )}
    </>
  );
}
