// Asks the model by itself: once directly, and once through a session in this process.
import { complete } from "@earendil-works/pi-ai/compat";
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";

export default function (pi) {
  pi.registerCommand("direct", {
    handler: async (text, ctx) => {
      const { apiKey } = await ctx.modelRegistry.getApiKeyAndHeaders(ctx.model);
      const answer = await complete(
        ctx.model,
        { messages: [{ role: "user", content: text, timestamp: 0 }] },
        { apiKey },
      );
      ctx.ui.notify(answer.content[0].text);
    },
  });
  pi.registerCommand("delegate", {
    handler: async (tasks, ctx) => {
      const ask = async (task) => {
        const { session } = await createAgentSession({ sessionManager: SessionManager.inMemory() });
        await session.bindExtensions({});
        await session.prompt(task);
        return session.getLastAssistantText();
      };
      ctx.ui.notify((await Promise.all(tasks.split(" ").map(ask))).join(" "));
    },
  });
}
