// An extension that registers nothing. Only extensions can import Pi's terminal library, which measures lines.
import { visibleWidth } from "@earendil-works/pi-tui";

export default function () {
  Reflect.set(globalThis, Symbol.for("pi-harness.visibleWidth"), visibleWidth);
}
