// Short ways to write what the user does. Each is an entry, and a step of `meanwhile` too.
import { refuseMore } from "./options.js";

/** The user presses keys, such as `Down`, `Enter` or `Ctrl+C`, one after another. */
export function press(...keys: string[]): { do: "press"; keys: string[] } {
  return { do: "press", keys };
}

/** The user types text into the terminal. */
export function typeText(text: string, ...extra: never[]): { do: "type"; text: string } {
  refuseMore(extra, "typeText");
  return { do: "type", text };
}

/** Moves the `clock` on, and fires the timers that are due. */
export function advance(ms: number, ...extra: never[]): { do: "advance"; ms: number } {
  refuseMore(extra, "advance");
  return { do: "advance", ms };
}
