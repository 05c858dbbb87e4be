export interface MockPiCall {
    output?: string;
    exitCode?: number;
    stderr?: string;
    delay?: number;
    jsonl?: (object | string)[];
    writeFiles?: Record<string, string>;
}
export interface MockPi {
    readonly dir: string;
    install(): void;
    uninstall(): void;
    onCall(response: MockPiCall): void;
    reset(): void;
    callCount(): number;
}
export declare function createMockPi(): MockPi;
