import { bump } from "./b.mjs";

export const state = { count: 0 };
export const next = () => [++state.count, bump()];
