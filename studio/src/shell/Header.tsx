import type { ReactNode } from "react";
import { Link, NavLink, useLocation, useNavigate } from "react-router-dom";
import { withQuery } from "../api/client";
import type { Graph } from "../api/types";
import { Button } from "../components/Button";
import { theme } from "../lib/theme";
import { searchedText } from "../pages/SearchPage";
import { signOut, useIsSignedIn } from "./session";

export function Header({ graph, switchUser }: { graph?: Graph; switchUser: () => void }): ReactNode {
  const place = useLocation();
  const navigate = useNavigate();
  const isSignedIn = useIsSignedIn();
  const isSearching = place.pathname.startsWith("/search");
  const other = theme.useValue() === "dark" ? "light" : "dark";
  return (
    <header>
      <Link className="brand" to="/">
        Ingot
      </Link>
      <span className="quiet">{graph?.warehouse}</span>
      <nav aria-label="Pages">
        <NavLink to="/" end>
          Pipeline
        </NavLink>
        <NavLink to="/sql">Worksheets</NavLink>
        <NavLink to="/upload">Upload</NavLink>
        <NavLink to="/activity">Activity</NavLink>
      </nav>
      <input
        type="search"
        placeholder="Search definitions and worksheets"
        aria-label="Search definitions and worksheets"
        value={isSearching ? searchedText(place) : ""}
        onChange={(event) =>
          void navigate(withQuery("/search", { text: event.target.value }), { replace: isSearching })
        }
      />
      <div className="bar">
        {graph && (
          <span className="quiet user">
            {graph.user} · {graph.role}
          </span>
        )}
        {isSignedIn ? (
          <Button onPress={() => void signOut()}>Sign out</Button>
        ) : (
          <Button onPress={switchUser}>Sign in</Button>
        )}
        <Button onPress={() => theme.set(other)}>{other === "dark" ? "Dark" : "Light"}</Button>
      </div>
    </header>
  );
}
