// Calls a tool of the MCP server at `MCP_URL`, and shows the raw answer: `/call NAME ARGUMENTS`.
export default function (pi) {
  pi.registerCommand("call", {
    async handler(line, ctx) {
      const [name, input] = line.split(" ");
      const response = await fetch(process.env.MCP_URL, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({
          jsonrpc: "2.0",
          id: 1,
          method: "tools/call",
          params: { name, arguments: JSON.parse(input) },
        }),
      });
      const { result, error } = await response.json();
      ctx.ui.notify(error ? String(error.code) : `${result.isError ? "error" : "ok"}: ${result.content[0].text}`);
    },
  });
}
