import { own } from "./first.mjs";

export const seen = () => own;
