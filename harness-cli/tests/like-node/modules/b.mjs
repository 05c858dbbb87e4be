import { state } from "./a.mjs";
import "./b.mjs";

export const bump = () => ++state.count;
