import type { RunRecord } from "./protocol.generated.js";
interface Logic<Value> {
    $not?: Pattern<Value>;
    $all?: Pattern<Value>[];
    $any?: Pattern<Value>[];
    $equals?: unknown;
}
interface OnText {
    $contains?: string;
    $matches?: string;
    $len?: Pattern<number>;
}
interface OnNumber {
    $min?: number;
    $max?: number;
}
interface OnList<Item> {
    $contains?: Pattern<Item>;
    $every?: Pattern<Item>;
    $none?: Pattern<Item>;
    $first?: Pattern<Item>;
    $last?: Pattern<Item>;
    $count?: {
        where: Pattern<Item>;
        is: Pattern<number>;
    };
    $len?: Pattern<number>;
}
type Present<Value> = [Value] extends [string] ? Value | (OnText & Logic<Value>) : [Value] extends [number] ? number | (OnNumber & Logic<number>) : [Value] extends [boolean] ? boolean | Logic<boolean> : [Value] extends [Array<infer Item>] ? Pattern<Item>[] | (OnList<Item> & Logic<Value>) : string extends keyof Value ? Record<string, unknown> : {
    [Key in keyof Value]?: Pattern<Value[Key]>;
} & Logic<Value>;
export type Pattern<Value> = unknown extends Value ? unknown : Present<NonNullable<Value>> | null;
export type RecordPattern = NonNullable<Pattern<Omit<RunRecord, "screen"> & {
    screen: string;
    files: Record<string, unknown>;
    json: Record<string, unknown>;
}>>;
export {};
