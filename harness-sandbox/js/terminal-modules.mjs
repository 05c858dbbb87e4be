// An extension that registers nothing. Only extensions can import Pi's terminal library, which the probe needs.

import { TuiMainScreen, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

export default function () {
  Reflect.get(globalThis, Symbol.for("pi-harness.terminal-modules"))({ TuiMainScreen, truncateToWidth, visibleWidth });
}
