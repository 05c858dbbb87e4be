/// <reference lib="esnext.disposable" preserve="true" />
// The entry point for suites that were written for @abdwhb-png/pi-test-harness.
export * from "../index.js";
export {
  createMcpFixture,
  type McpFixture,
  type McpFixtureCall,
  type McpFixtureOptions,
  type McpFixtureResponse,
  type McpFixtureTool,
} from "./mcp-fixture.js";
export { createTestSession } from "./test-session.js";
