import { useEffect, type ReactNode } from "react";
import { useCommand } from "../api/queries";
import type { Table } from "../api/types";
import { Button } from "../components/Button";
import { Fault, Remarks } from "../components/Notice";

export function TableActions({ table }: { table: Table }): ReactNode {
  const { mutate, reset, isPending, error, data } = useCommand<{ remarks: string[] }>(`tables/${table.id}`);
  const isHealthy = table.problems.length === 0;
  // What a command has said is out of date once the table has recovered.
  useEffect(() => {
    if (isHealthy) reset();
  }, [isHealthy, table.revision, reset]);
  if (!table.isDynamic) return null;
  const toggle = table.state === "suspended" ? "Resume" : "Suspend";
  return (
    <div className="actions">
      <div className="bar">
        <Button once disabled={isPending} onPress={() => mutate({ action: "refresh" })}>
          Refresh
        </Button>
        <Button once onPress={() => mutate({ action: toggle.toLowerCase() })}>
          {toggle}
        </Button>
      </div>
      <Fault of={error} />
      <Remarks of={data?.remarks} />
    </div>
  );
}
