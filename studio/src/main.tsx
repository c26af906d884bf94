import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { HashRouter } from "react-router-dom";
import "@xyflow/react/dist/style.css";
import "uplot/dist/uPlot.min.css";
import { queryClient } from "./api/client";
import { App } from "./shell/App";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/pages.css";

createRoot(document.getElementById("studio") ?? document.body).render(
  <QueryClientProvider client={queryClient}>
    <HashRouter useTransitions={false}>
      <App />
    </HashRouter>
  </QueryClientProvider>,
);
