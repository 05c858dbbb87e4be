import type { Input } from "./script.js";
export type McpResult = string | {
    content: object[];
    structuredContent?: object;
    isError?: boolean;
};
export interface McpFixtureTool {
    description?: string;
    inputSchema?: object;
    result: McpResult | ((input: Input) => McpResult | Promise<McpResult>);
}
export interface McpFixtureOptions {
    name?: string;
    tools: Record<string, McpFixtureTool>;
}
export interface McpFixture {
    readonly url: string;
    readonly calls: {
        tool: string;
        input: Input;
    }[];
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
export declare function createMcpFixture({ name, tools }: McpFixtureOptions): Promise<McpFixture>;
