import type { RecordPattern } from "./pattern.js";
import type { Turn } from "./playbook.js";
import type { Mode, RunRecord } from "./protocol.generated.js";
import type { Entry, StartOptions } from "./script.js";
export declare class TestPi {
    #private;
    readonly cwd: string;
    readonly home: string;
    readonly mode: Mode;
    readonly piVersion: string;
    readonly variables: Readonly<Record<string, string>>;
    get record(): RunRecord;
    run(...entries: (Turn | Entry)[]): Promise<void>;
    expect(pattern: RecordPattern): void;
    transcript(): string;
    snapshot(): unknown;
    close(): Promise<RunRecord>;
    [Symbol.asyncDispose](): Promise<void>;
}
export declare function startPi(options?: StartOptions): Promise<TestPi>;
