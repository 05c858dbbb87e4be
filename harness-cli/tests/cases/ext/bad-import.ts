import { helper } from "./not-there.ts";

export default function () {
  helper();
}
