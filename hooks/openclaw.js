// The plugin for OpenClaw. It follows run.js.
// Other people can chat with OpenClaw, so only a turn that is the owner's alone gets the memory or its tools.
function isOwners(ctx, config) {
  // Anyone may have asked for a subagent or a scheduled job, or be sent its answer.
  if (/(^|:)(group|channel|subagent|acp|cron|hook):/.test(ctx.sessionKey ?? "")) return false;
  if ((ctx.trigger ?? "user") !== "user") return false;
  const channel = ctx.channel ?? ctx.messageProvider;
  if (!channel || channel === "webchat") return true;
  return (config?.commands?.ownerAllowFrom ?? []).includes(`${channel}:${ctx.senderId}`);
}

// The sessions whose present turn is the owner's, by their keys. OpenClaw may load this file more than once.
const sessions = (globalThis[Symbol.for("mematrix.sessions")] ??= new Map());

export default {
  id: "mematrix",
  name: "Mematrix",
  register(api) {
    api.on("before_prompt_build", async (event, ctx) => {
      sessions.delete(ctx.sessionKey);
      if (!isOwners(ctx, api.config)) return undefined;
      const session = { cwd: ctx.workspaceDir, session_id: ctx.sessionId };
      sessions.set(ctx.sessionKey, session);
      const appendContext = await forPrompt(session, event.currentUserMessage ?? event.prompt);
      return { appendSystemContext: await briefing(session), appendContext };
    });
    api.on("before_tool_call", async (event, ctx) => {
      const session = sessions.get(ctx.sessionKey);
      if (!session && event.toolName.startsWith("mematrix_")) {
        return { block: true, blockReason: "Mematrix answers only its owner, in a conversation of their own." };
      }
      const isShell = event.toolName === "exec" && !event.toolKind;
      const blockReason = session && isShell && (await denial(session, event.params.command));
      return blockReason ? { block: true, blockReason } : undefined;
    });
    api.on("after_compaction", async (_, ctx) => {
      if (sessions.has(ctx.sessionKey)) await briefing(sessions.get(ctx.sessionKey), "compact");
    });
    api.registerAgentToolResultMiddleware(
      async ({ toolName, args, isError, result }, ctx) => {
        if (!sessions.has(ctx.sessionKey)) return undefined;
        const error = isError || result.details?.exitCode ? textOf(result.content) : undefined;
        const text = await forTool(sessions.get(ctx.sessionKey), toolName, args, error);
        return text ? { result: { ...result, content: [...result.content, { type: "text", text }] } } : undefined;
      },
      { runtimes: ["openclaw"] },
    );
  },
};
