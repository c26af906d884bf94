import { QueryClient } from "@tanstack/react-query";
import { stored } from "../lib/stored";

// A server on this machine answers even when the browser has no network.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

export const signInKey = stored("ingot.sign-in", "");

export class ApiError extends Error {
  constructor(
    message: string,
    readonly kind: "unreachable" | "signed out" | "conflict" | "refused",
    readonly hint = "",
  ) {
    super(message);
  }
}

export const isOfKind = (error: unknown, kind: ApiError["kind"]): boolean =>
  error instanceof ApiError && error.kind === kind;

async function faultOf(response: Response): Promise<ApiError> {
  if (response.status === 401) return new ApiError("You are not signed in.", "signed out");
  if (!response.headers.get("Content-Type")?.startsWith("application/json"))
    return new ApiError((await response.text()) || response.statusText, "refused");
  const { error, hint, isConflict } = (await response.json()) as { error: string; hint?: string; isConflict?: boolean };
  return new ApiError(error, isConflict ? "conflict" : "refused", hint);
}

async function send(path: string, options: RequestInit = {}): Promise<Response> {
  const headers = new Headers(options.headers);
  headers.set("X-Requested-With", "Studio");
  if (signInKey.get() && !headers.has("Authorization")) headers.set("Authorization", `Studio ${signInKey.get()}`);
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    const hint = options.method === "POST" ? "It may have done what was asked, so look before you try again." : "";
    throw new ApiError("The server does not answer.", "unreachable", hint);
  });
  if (!response.ok) throw await faultOf(response);
  return response;
}

export function withQuery(path: string, values: Record<string, string | number>): string {
  return `${path}?${new URLSearchParams(Object.entries(values).map(([key, value]) => [key, String(value)]))}`;
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await (await send(path, { signal })).json()) as T;
}

export async function post<T>(path: string, body: object = {}, headers: Record<string, string> = {}): Promise<T> {
  const isFile = body instanceof Blob;
  const type = isFile ? "application/octet-stream" : "application/json";
  // A request that closes a connection may be sent while the page is unloading.
  const options = { method: "POST", headers: { "Content-Type": type, ...headers }, keepalive: path.endsWith("/close") };
  return (await (await send(path, { ...options, body: isFile ? body : JSON.stringify(body) })).json()) as T;
}

export async function getFile(path: string): Promise<Blob> {
  return (await send(path)).blob();
}
