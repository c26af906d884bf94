import { useState, type ReactNode } from "react";
import { useTablePart } from "../api/queries";
import type { Table } from "../api/types";
import { Button } from "../components/Button";
import { Chart } from "../components/Chart";
import { Grid, numeric } from "../components/Grid";
import { Chip, Loaded, Notice } from "../components/Notice";
import { number, percent, utc } from "../lib/format";

/** One rule's result at one refresh. The counts are of the whole table. */
interface Finding {
  refresh: number;
  time: number;
  rule: string;
  kind: string;
  severity: string;
  passed: boolean;
  failed: number | null;
  read: number;
  quarantined: number;
  message: string | null;
}

function PassRate({
  title,
  findings,
  failures,
}: {
  title: string;
  findings: Finding[];
  failures: (finding: Finding) => number;
}): ReactNode {
  const points = findings.toReversed();
  const values = points.map((finding) => (finding.read > 0 ? 100 * (1 - failures(finding) / finding.read) : null));
  return (
    <Chart
      title={title}
      x={{ kind: "time", values: points.map(({ time }) => time) }}
      series={[{ label: "passed", values }]}
    />
  );
}

function Rules({ findings, latest }: { findings: Finding[]; latest: Finding }): ReactNode {
  const rules = findings.filter(({ refresh, kind }) => refresh === latest.refresh && kind !== "reconciliation");
  const worstFirst = rules.toSorted((a, b) => Number(a.passed) - Number(b.passed) || (b.failed ?? 0) - (a.failed ?? 0));
  const [picked, pick] = useState<string>();
  const chosen = picked ?? worstFirst[0]?.rule;
  const lineOf = ({ rule, kind, severity, passed, failed, read, message }: Finding): ReactNode[] => [
    <Button className="link" aria-pressed={rule === chosen} onPress={() => pick(rule)}>
      {rule}
    </Button>,
    <Chip health={passed ? "ok" : severity === "error" ? "failed" : "stale"}>{passed ? "passed" : severity}</Chip>,
    kind,
    failed === null ? "" : number(failed),
    failed === null ? "" : percent(read - failed, read),
    message ?? "",
  ];
  // A rule of the whole dataset counts no rows, and passes or fails for all.
  const failures = ({ failed, passed, read }: Finding): number => failed ?? (passed ? 0 : read);
  return (
    <>
      <div className="charts">
        <PassRate
          title="Rows not quarantined, %"
          findings={findings.filter(({ kind }) => kind === "reconciliation")}
          failures={({ quarantined }) => quarantined}
        />
        {chosen && (
          <PassRate
            title={`Rows that pass ${chosen}, %`}
            findings={findings.filter(({ rule }) => rule === chosen)}
            failures={failures}
          />
        )}
      </div>
      <h2>Rules at {utc(latest.time)} UTC</h2>
      <Grid
        label="Rules"
        columns={["Rule", "Result", "Kind", numeric("Failed rows"), numeric("Pass rate"), "Message"]}
        rows={worstFirst.map(lineOf)}
      />
    </>
  );
}

export function Quality({ table }: { table: Table }): ReactNode {
  return (
    <Loaded query={useTablePart<Finding[]>(table, "quality")}>
      {(findings) =>
        findings[0] ? (
          <Rules findings={findings} latest={findings[0]} />
        ) : (
          <Notice>There is no check that you may see.</Notice>
        )
      }
    </Loaded>
  );
}
