import { stored } from "./stored";

export const theme = stored<"light" | "dark">(
  "ingot.theme",
  matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
);
