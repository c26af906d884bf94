import { post, signInKey } from "../api/client";
import { closeConnections } from "../worksheets/connection";

// Whatever the page holds was read with the earlier user's privileges, so it starts again.
function restartWith(key: string): void {
  signInKey.set(key);
  location.reload();
}

export async function signIn(user: string, password: string): Promise<void> {
  const credentials = btoa(String.fromCodePoint(...new TextEncoder().encode(`${user}:${password}`)));
  const { key } = await post<{ key: string }>("sign-in", {}, { Authorization: `Basic ${credentials}` });
  await closeConnections();
  restartWith(key);
}

export async function signOut(): Promise<void> {
  await closeConnections();
  await post("sign-out").finally(() => restartWith(""));
}

export const useIsSignedIn = (): boolean => signInKey.useValue() !== "";

addEventListener("storage", (event) => event.key === signInKey.key && location.reload());
