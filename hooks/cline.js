// The plugin for the Cline CLI. It follows run.js.
let session;

// Cline ends a run whose hook takes three seconds, so a slow answer counts as none.
function inTime(answer) {
  return Promise.race([answer, new Promise((resolve) => setTimeout(resolve, 2500).unref?.())]);
}

// Each command is a line, or a program with its arguments.
function linesOf(input) {
  const quoted = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;
  return [input?.commands ?? input?.command ?? input]
    .flat()
    .map((one) => (typeof one === "string" ? one : [one?.command, ...(one?.args ?? []).map(quoted)].join(" ")));
}

async function afterTool({ toolCall, input, result }) {
  if (toolCall.toolName !== "run_commands") {
    const paths = [input?.files ?? input?.file_paths ?? []].flat().map((file) => file?.path ?? file);
    return forTool(session, toolCall.toolName, { paths, ...input });
  }
  const failed = [result.output].flat().filter((one) => one?.success === false);
  const error = failed.map((one) => `${one.result ?? ""}\n${one.error ?? ""}`).join("\n");
  return forTool(session, "Bash", { command: linesOf(input).join("\n") }, error);
}

export default {
  name: "mematrix",
  manifest: { capabilities: ["hooks", "rules"] },
  setup(api, ctx) {
    session = { cwd: ctx.cwd ?? ctx.workspaceInfo?.rootPath, session_id: ctx.session?.sessionId };
    api.registerRule({ id: "mematrix", content: () => briefing(session) });
  },
  hooks: {
    async beforeRun({ snapshot }) {
      const prompt = textOf(snapshot.messages.findLast((message) => message.role === "user")?.content ?? []);
      return { appendContext: await inTime(forPrompt(session, prompt.replace(/<\/?user_input[^>]*>/g, ""))) };
    },
    async beforeTool({ toolCall, input }) {
      if (toolCall.toolName !== "run_commands") return undefined;
      const reason = await inTime(denial(session, linesOf(input).join("\n")));
      return reason ? { skip: true, reason } : undefined;
    },
    async afterTool(context) {
      return { appendContext: await inTime(afterTool(context)) };
    },
  },
};
