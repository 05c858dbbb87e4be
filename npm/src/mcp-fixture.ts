// `createMcpFixture`: a real MCP server on loopback, whose tools the test answers.
import { engine } from "./engine.js";
import { CallSite, HarnessFailure } from "./failure.js";
import type { Input } from "./script.js";

export type McpResult = string | { content: object[]; structuredContent?: object; isError?: boolean };

export interface McpFixtureTool {
  /** The default is its name. */
  description?: string;
  /** The JSON Schema of its arguments. The default takes any object. */
  inputSchema?: object;
  /** What it returns. If a function throws, the client gets an error. */
  result: McpResult | ((input: Input) => McpResult | Promise<McpResult>);
}

export interface McpFixtureOptions {
  name?: string;
  tools: Record<string, McpFixtureTool>;
}

export interface McpFixture {
  /** For a client of streamable HTTP. */
  readonly url: string;
  /** The calls so far. */
  readonly calls: { tool: string; input: Input }[];
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Starts an MCP server for an extension to connect to. */
export function createMcpFixture({ name = "fixture", tools }: McpFixtureOptions): Promise<McpFixture> {
  return new CallSite(createMcpFixture).runAsync(async () => {
    const listings = Object.entries(tools).map(
      ([tool, { description = tool, inputSchema = { type: "object" }, result }]) => {
        if (result === undefined)
          throw new HarnessFailure("invalid", `invalid: the MCP tool \`${tool}\` needs a \`result\``);
        return [tool, { description, inputSchema }];
      },
    );
    const server = engine();
    const fixture = server.newId();
    const calls: McpFixture["calls"] = [];
    server.functions.set(fixture, async (args) => {
      const [tool, input] = args as [string, Input];
      calls.push({ tool, input });
      const result = Object.hasOwn(tools, tool) ? tools[tool]?.result : undefined;
      if (result === undefined) throw new Error(`this server has no tool ${tool}`);
      const made = typeof result === "function" ? await result(input) : result;
      return typeof made === "string" ? { content: [{ type: "text", text: made }] } : made;
    });
    const url = await server.call("serveMcp", {
      fixture,
      name,
      tools: Object.fromEntries(listings),
      function: fixture,
    });
    const close = async () => {
      server.functions.delete(fixture);
      await server.call("release", { id: fixture });
    };
    return { url, calls, close, [Symbol.asyncDispose]: close };
  });
}
