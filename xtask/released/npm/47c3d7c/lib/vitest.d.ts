export interface PiHarnessOptions {
    coverage?: boolean | string;
    coverageMin?: number;
}
export interface PiHarnessPlugin {
    name: string;
    apply: "serve";
    config(): Promise<object>;
    configureVitest(context: {
        vitest: {
            onClose(listener: () => Promise<void>): void;
        };
    }): void;
}
export declare function piHarness({ coverage, coverageMin }?: PiHarnessOptions): PiHarnessPlugin;
