import type { TestEvents } from "./events.js";
import type { MockToolHandler } from "./live-mocks.js";
import type { Turn } from "./playbook.js";
import type { Expected, Installation } from "./protocol.generated.js";
export interface SandboxOptions {
    packageDir: string;
    expect?: Expected;
    smoke?: {
        mockTools?: Record<string, MockToolHandler>;
        script: Turn[];
    };
}
export interface SandboxResult {
    loaded: Omit<Installation, "folder">;
    smoke?: {
        events: TestEvents;
    };
}
export declare function verifySandboxInstall({ packageDir, expect, smoke }: SandboxOptions): Promise<SandboxResult>;
