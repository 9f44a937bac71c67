// The extension for pi. It follows run.js.
function sessionOf(ctx) {
  return { cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId() };
}

export default function (pi) {
  pi.on("before_agent_start", async (event, ctx) => {
    const content = await forPrompt(sessionOf(ctx), event.prompt);
    const text = await briefing(sessionOf(ctx));
    return {
      systemPrompt: text ? `${event.systemPrompt}\n\n${text}` : undefined,
      message: content ? { customType: "mematrix", content, display: false } : undefined,
    };
  });
  pi.on("tool_call", async (event, ctx) => {
    const reason = event.toolName === "bash" && (await denial(sessionOf(ctx), event.input.command));
    return reason ? { block: true, reason } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    const error = event.isError ? textOf(event.content) : undefined;
    const text = await forTool(sessionOf(ctx), event.toolName, event.input, error);
    return text ? { content: [...event.content, { type: "text", text }] } : undefined;
  });
  // Both drop earlier messages, and so the memories that came with them.
  for (const name of ["session_compact", "session_tree"]) {
    pi.on(name, async (_, ctx) => void (await briefing(sessionOf(ctx), "compact")));
  }
}
