export declare class HarnessFailure extends Error {
    name: string;
    readonly kind: string;
    constructor(kind: string, text: string);
}
export declare class ToolBlockedError extends Error {
    name: string;
    readonly toolBlocked: true;
}
export declare class CallSite {
    #private;
    constructor(called: (...args: never[]) => unknown);
    get file(): string | undefined;
    claim(error: unknown): unknown;
    run<T>(work: () => T): T;
    runAsync<T>(work: () => Promise<T>): Promise<T>;
}
