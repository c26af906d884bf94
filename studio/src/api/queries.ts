import {
  keepPreviousData,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { createContext, useContext } from "react";
import { get, isOfKind, post, queryClient } from "./client";
import type { Definition, Graph, Table, TableDetails } from "./types";

const POLL_MS = 1000;
const TIMEOUT_MS = 5000;

export function useGraphQuery(): UseQueryResult<Graph> {
  return useQuery({
    queryKey: ["graph"],
    queryFn: () => get<Graph>("graph", AbortSignal.timeout(TIMEOUT_MS)),
    refetchInterval: (query) => (isOfKind(query.state.error, "signed out") ? false : POLL_MS),
  });
}

export const GraphContext = createContext<Graph>({
  warehouse: "",
  warehouseKey: "",
  user: "",
  role: "",
  epoch: 0,
  tables: [],
  others: [],
  running: [],
});
export const useGraph = (): Graph => useContext(GraphContext);

/**
 * A query that is asked again while `revision` differs from that of its answer. One request runs at a time, so a table that changes
 * faster than it is read is still shown.
 */
export function useFollowing<T>(key: unknown[], revision: string | number, ask: () => Promise<T>): UseQueryResult<T> {
  return useQuery({
    queryKey: key,
    queryFn: async () => ({ revision, answer: await ask() }),
    select: ({ answer }) => answer,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state }) =>
      state.error ? TIMEOUT_MS : state.data?.revision === revision ? false : POLL_MS / 4,
  });
}

/** A part of a table's page that changes with the table's rows or its definition. */
export function useTablePart<T>(table: Table, part: string): UseQueryResult<T> {
  return useFollowing([table.id, part], table.revision, () => get<T>(`tables/${table.id}/${part}`));
}

export function useTableDetails(table: Table): UseQueryResult<TableDetails> {
  return useFollowing([table.id], `${table.revision} ${table.lastRefresh}`, () =>
    get<TableDetails>(`tables/${table.id}/details`),
  );
}

export function useDefinitions(scope: "present" | "earlier"): UseQueryResult<Definition[]> {
  return useFollowing(["definitions", scope], useGraph().epoch, () => get<Definition[]>(`definitions?${scope}`));
}

/** A request whose effect shows in the graph. */
export function useCommand<T>(path: string): UseMutationResult<T, Error, object> {
  return useMutation({
    mutationFn: (body: object) => post<T>(path, body),
    onSettled: () => queryClient.invalidateQueries({ queryKey: ["graph"] }),
  });
}
