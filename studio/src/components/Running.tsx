import type { ReactNode } from "react";
import { useCommand, useGraph } from "../api/queries";
import type { Activity } from "../api/types";
import { duration } from "../lib/format";
import { Button } from "./Button";
import { Fault } from "./Notice";

export function CancelButton({ activity }: { activity: Activity }): ReactNode {
  const cancel = useCommand(`activity/${activity.id}/cancel`);
  return (
    <>
      <Button disabled={activity.isCancelling} onPress={() => cancel.mutate({})}>
        {activity.isCancelling ? "Cancelling" : "Cancel"}
      </Button>
      <Fault of={cancel.error} />
    </>
  );
}

/** The refreshes, loads or runs of one object that are under way. */
export function Running({ object }: { object: number }): ReactNode {
  return useGraph()
    .running.filter((activity) => activity.object === object)
    .map((activity) => (
      <div className="bar" key={activity.id}>
        <span className="busy">
          A {activity.kind} has run for {duration(activity.milliseconds / 1000)}.
        </span>
        <CancelButton activity={activity} />
      </div>
    ));
}
