import type { Input, MockUIConfig } from "./script.js";
export interface ToolResult {
    content: Array<{
        type: string;
        text?: string;
    }>;
    details?: unknown;
    isError?: boolean;
}
export type MockToolHandler = string | ToolResult | ((params: Input) => string | ToolResult | Promise<string | ToolResult>);
export declare function liveTools(mocks?: Record<string, MockToolHandler>): object;
export declare function liveUser(answers?: MockUIConfig): object;
