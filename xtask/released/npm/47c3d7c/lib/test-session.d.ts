import { type TestEvents } from "./events.js";
import type { AgentSession, ExtensionFactory } from "./guest.js";
import { type MockToolHandler } from "./live-mocks.js";
import { type Turn } from "./playbook.js";
import type { Entry, MockUIConfig, StartOptions } from "./script.js";
type Shared = "extensions" | "systemPrompt" | "propagateErrors" | "skills" | "flags" | "tools" | "settings" | "model" | "models" | "files" | "fixture" | "children" | "timeoutMs";
export interface TestSessionOptions extends Pick<StartOptions, Shared> {
    extensionFactories?: ExtensionFactory[];
    cwd?: string;
    mockTools?: Record<string, MockToolHandler>;
    mockUI?: MockUIConfig;
    strict?: boolean;
}
export interface TestSession {
    readonly session: AgentSession;
    readonly cwd: string;
    readonly events: TestEvents;
    readonly playbook: {
        consumed: number;
        remaining: number;
    };
    run(...turns: (Turn | Entry)[]): Promise<void>;
    dispose(): void;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
export declare function createTestSession(options?: TestSessionOptions): Promise<TestSession>;
export declare function openSession(options: TestSessionOptions, piFolder: string): Promise<TestSession>;
export {};
