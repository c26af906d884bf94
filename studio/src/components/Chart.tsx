import { useEffect, useRef, type ReactNode } from "react";
import uPlot from "uplot";
import { theme } from "../lib/theme";

export interface Series {
  label: string;
  values: (number | null)[];
}

/** Times are seconds since 1970. Categories are drawn as bars, and the others as lines. */
export type Axis = { kind: "time" | "number"; values: number[] } | { kind: "category"; values: string[] };

const HEIGHT = 190;
const COLOURS = ["--accent", "--stale", "--ok", "--failed", "--silver"];
const TIME_FORMAT = "{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}";

/** By the step between ticks, in seconds: a tick's label, and the labels where the year, the month or the day changes. */
const DAY = "\n{YYYY}-{MM}-{DD}";
const TIME_TICKS = [
  [86400, "{YYYY}-{MM}-{DD}"],
  [60, "{HH}:{mm}", DAY, null, DAY, null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", DAY, null, DAY, null, null, null, 1],
  [0.001, "{mm}:{ss}.{fff}", DAY, null, DAY, null, null, null, 1],
];

const colour = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

// Left to itself, the library gives a single time an axis of years.
function rangeOf(kind: Axis["kind"], low: number, high: number): uPlot.Range.MinMax {
  const margin = kind === "category" ? 0.5 : low < high ? 0 : kind === "time" ? 30 : 1;
  return [low - margin, high + margin];
}

function bars(index: number, count: number): uPlot.Series.PathBuilder | undefined {
  const width = 0.8 / count;
  const x0: uPlot.Series.BarsPathBuilderFacet = {
    unit: 1,
    values: (plot) => Array.from(plot.data[0], (x) => x - 0.4 + index * width),
  };
  return uPlot.paths.bars?.({ disp: { x0, size: { unit: 1, values: () => [width] } } });
}

function optionsOf(
  kind: Axis["kind"],
  labels: string[],
  category: (index: number) => string,
): Omit<uPlot.Options, "width"> {
  const axis = {
    stroke: () => colour("--quiet"),
    grid: { stroke: () => colour("--line"), width: 1 },
    ticks: { show: false },
  };
  const named =
    kind === "category"
      ? { values: (_plot: uPlot, ticks: number[]) => ticks.map((tick) => category(tick).slice(0, 14)) }
      : kind === "time"
        ? { values: TIME_TICKS }
        : {};
  const series = labels.map((label, i): uPlot.Series => {
    const stroke = (): string => colour(COLOURS[i % COLOURS.length] ?? "");
    return kind === "category"
      ? { label, stroke, fill: stroke, paths: bars(i, labels.length), points: { show: false } }
      : { label, stroke, width: 1.5 };
  });
  return {
    height: HEIGHT,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    axes: [
      { ...axis, space: 90, ...named },
      { ...axis, values: (_plot, ticks) => ticks.map((tick) => compact.format(tick)) },
    ],
    scales: {
      x: { time: kind === "time", range: (_plot, low, high) => rangeOf(kind, low, high) },
      y: { range: (_plot, low, high) => [Math.min(0, low * 1.1), high > 0 ? high * 1.1 : 1] },
    },
    series: [
      kind === "time"
        ? { label: "UTC", value: TIME_FORMAT }
        : { label: "at", value: (_plot, x) => (kind === "category" ? category(x) : x) },
      ...series,
    ],
  };
}

export function Chart({ title, x, series }: { title: string; x: Axis; series: Series[] }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const categories = useRef<string[]>([]);
  const labels = JSON.stringify(series.map(({ label }) => label));
  const colours = theme.useValue();
  useEffect(() => {
    const parent = element.current;
    if (!parent) return;
    const options = optionsOf(x.kind, JSON.parse(labels) as string[], (index) => categories.current[index] ?? "");
    const chart = (plot.current = new uPlot({ ...options, width: parent.clientWidth }, undefined, parent));
    const sizes = new ResizeObserver(() => chart.setSize({ width: parent.clientWidth, height: HEIGHT }));
    sizes.observe(parent);
    return () => {
      sizes.disconnect();
      chart.destroy();
    };
  }, [x.kind, labels, colours]);
  useEffect(() => {
    categories.current = x.kind === "category" ? x.values : [];
    plot.current?.setData([
      x.kind === "category" ? x.values.map((_, i) => i) : x.values,
      ...series.map(({ values }) => values),
    ]);
  });
  return (
    <figure>
      <figcaption>
        {title}
        {x.kind === "time" && <small>by time in UTC</small>}
      </figcaption>
      <div ref={element} role="img" aria-label={title} />
    </figure>
  );
}
