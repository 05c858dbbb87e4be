// `createMcpFixture`: a real MCP server on loopback, whose tools the test answers.

import { encodeData } from "./encode.js";
import { engine } from "./engine.js";
import { CallSite } from "./failure.js";
import { keepStray, throwStrays } from "./loose-ends.js";
import { invalid, requireKeys, requireObject } from "./options.js";
import { watchThisTest } from "./runners.js";
import type { Input } from "./script.js";
import { actingAsTool } from "./thrown.js";

export type McpResult = string | { content: object[]; structuredContent?: object; isError?: boolean };

export interface McpFixtureTool {
  /** The default is its name. */
  description?: string;
  /** The JSON Schema of its arguments. The default takes any object. A call that breaks it gets an error. */
  inputSchema?: object;
  /** The JSON Schema of its `structuredContent`. */
  outputSchema?: object;
  /** Its `title`, and hints such as `readOnlyHint`. */
  annotations?: { title?: string } & Partial<
    Record<`${"readOnly" | "destructive" | "idempotent" | "openWorld"}Hint`, boolean>
  >;
  /** What it returns. If a function throws a plain `Error`, the client gets an error. */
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

function asResult(made: McpResult, tool: string): unknown {
  if (typeof made === "string") return { content: [{ type: "text", text: made }] };
  const what = `the result of the MCP tool \`${tool}\``;
  requireKeys(made, { content: true, structuredContent: true, isError: true }, what);
  if (!Array.isArray(made.content)) throw invalid(`${what} needs a list as its \`content\``);
  return encodeData(made, what);
}

/** Starts an MCP server for an extension to connect to. */
export function createMcpFixture(options: McpFixtureOptions): Promise<McpFixture> {
  return new CallSite(createMcpFixture).runAsync(async () => {
    requireKeys(options, { name: true, tools: true }, "the options of `createMcpFixture`");
    const { name = "fixture", tools } = options;
    if (Array.isArray(tools)) throw invalid("`tools` maps names to tools: a list is for `pi-harness/abdwhb`");
    requireObject(tools, "`tools`");
    const listings = Object.entries(tools).map(([tool, keys]) => {
      requireKeys(
        keys,
        { description: true, inputSchema: true, outputSchema: true, annotations: true, result: true },
        `the MCP tool \`${tool}\``,
      );
      const { description = tool, inputSchema = { type: "object" }, outputSchema, annotations, result } = keys;
      if (result === undefined) throw invalid(`the MCP tool \`${tool}\` needs a \`result\``);
      if (typeof result !== "function") asResult(result, tool);
      return [tool, encodeData({ description, inputSchema, outputSchema, annotations }, `tools.${tool}`)];
    });
    watchThisTest();
    const server = engine();
    const fixture = server.newId();
    const calls: McpFixture["calls"] = [];
    server.functions.set(fixture, async (args) => {
      const [tool, input, wasRefused] = args as [string, Input, true?];
      calls.push({ tool, input });
      const result = tools[tool]?.result;
      if (wasRefused || result === undefined) return null;
      try {
        const made = typeof result === "function" ? await actingAsTool(() => result(input)) : result;
        return typeof made === "object" && made !== null && "throws" in made ? made : asResult(made, tool);
      } catch (error) {
        keepStray(error);
        throw error;
      }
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
      throwStrays();
    };
    return { url, calls, close, [Symbol.asyncDispose]: close };
  });
}
