import type { ButtonHTMLAttributes, ReactNode } from "react";

interface Props extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "onClick"> {
  onPress: () => void;
  /** For a command that must not run twice on a double click. */
  once?: boolean;
}

/** A button that keeps the focus while it is disabled. */
export function Button({ onPress, once, disabled, ...rest }: Props): ReactNode {
  return (
    <button
      type="button"
      aria-disabled={disabled}
      onClick={(event) => !disabled && !(once && event.detail > 1) && onPress()}
      {...rest}
    />
  );
}

export function Tabs({
  label,
  tabs,
  chosen,
  choose,
}: {
  label: string;
  tabs: string[];
  chosen: string;
  choose: (tab: string) => void;
}): ReactNode {
  return (
    <div className="tabs" role="group" aria-label={label}>
      {tabs.map((tab) => (
        <Button key={tab} aria-pressed={tab === chosen} onPress={() => choose(tab)}>
          {tab}
        </Button>
      ))}
    </div>
  );
}

export function Select({
  label,
  value,
  options,
  choose,
}: {
  label: string;
  value: string;
  options: [string, string][];
  choose: (value: string) => void;
}): ReactNode {
  return (
    <label>
      <span>{label}</span>
      <select value={value} onChange={(event) => choose(event.target.value)}>
        {options.map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
