import { useMutation } from "@tanstack/react-query";
import type { FormEvent, ReactNode } from "react";
import { isOfKind } from "../api/client";
import { Button } from "../components/Button";
import { Fault, Notice } from "../components/Notice";
import { signIn } from "./session";

export function SignIn({ back }: { back?: () => void }): ReactNode {
  const attempt = useMutation({
    mutationFn: (form: FormData) => signIn(String(form.get("user")), String(form.get("password"))),
  });
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    attempt.mutate(new FormData(event.currentTarget));
  };
  return (
    <main>
      <form className="panel sign-in" onSubmit={submit}>
        <h1>Sign in to Ingot</h1>
        <label>
          User
          <input name="user" defaultValue="ingot" autoComplete="username" required />
        </label>
        <label>
          Password or token
          <input name="password" type="password" autoComplete="current-password" autoFocus />
        </label>
        {isOfKind(attempt.error, "signed out") ? (
          <Notice level="error">The user or the password is wrong, or this login is for Postgres clients only.</Notice>
        ) : (
          <Fault of={attempt.error} />
        )}
        <div className="bar">
          <button className="primary" type="submit">
            Sign in
          </button>
          {back && <Button onPress={back}>Back</Button>}
        </div>
      </form>
    </main>
  );
}
