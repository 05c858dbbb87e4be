// The terminal of a Pi in `tui` mode.
import { CallSite, HarnessFailure } from "./failure.js";
import type { ScreenData, Style, StyledText } from "./protocol.generated.js";

/** What the terminal showed when Pi last settled. */
export class Screen {
  /** The visible text, without trailing spaces and empty lines. */
  readonly text: string;
  /** Each row, as stretches of text with one style. */
  readonly rows: StyledText[][];
  /** The cursor's row and column, from 0. */
  readonly cursor: [row: number, column: number];
  readonly cursorVisible: boolean;

  /** @internal */
  constructor({ text, rows, cursor, cursorVisible }: ScreenData) {
    this.text = text;
    this.rows = rows;
    this.cursor = cursor as [number, number];
    this.cursorVisible = cursorVisible;
  }

  /** The style at the start of the first place that shows `text`. It throws if no row has it. */
  styleOf(text: string): Style {
    for (const row of this.rows) {
      const start = row
        .map((part) => part.text)
        .join("")
        .indexOf(text);
      let end = 0;
      for (const part of start < 0 ? [] : row) {
        end += part.text.length;
        if (end > start) return part.style;
      }
    }
    const failure = new HarnessFailure("expectation", `expectation: no row of the screen has ${JSON.stringify(text)}`);
    throw new CallSite(this.styleOf).claim(failure);
  }

  toString(): string {
    return this.text;
  }
}
