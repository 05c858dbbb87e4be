// An extension that registers nothing. Only extensions can import Pi's terminal library, which the probe needs.

import { getKeybindings, Loader, TuiMainScreen, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

export default function () {
  const take = Reflect.get(globalThis, Symbol.for("pi-harness.terminal-modules"));
  take({ getKeybindings, Loader, TuiMainScreen, truncateToWidth, visibleWidth });
}
