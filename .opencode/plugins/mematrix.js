// Gives OpenCode the Mematrix briefing, and the memories that bear on a prompt, a file or a command.
// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { execFile } from "node:child_process";

const COMMAND = ["mematrix", "hook", "opencode"];

// A missing or failing command gives no text, and the session goes on.
function runHook(hook_event_name, cwd, session_id, fields) {
  return new Promise((resolve) => {
    const [program, ...args] = COMMAND;
    const child = execFile(program, args, { timeout: 10000, windowsHide: true }, (error, stdout) =>
      resolve(error ? "" : stdout.trim()),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name, cwd, session_id, ...fields }));
  }).catch(() => "");
}

// OpenCode asks before every model request. One answer for each session keeps the prompt cacheable.
const briefings = new Map();

function briefing(cwd, session, source) {
  const key = JSON.stringify([cwd, session]);
  if (source || !briefings.has(key)) briefings.set(key, runHook("SessionStart", cwd, session, { source }));
  return briefings.get(key);
}

async function forPrompt(cwd, session, prompt) {
  await briefing(cwd, session); // first, so that the hook knows what the session already has
  return runHook("UserPromptSubmit", cwd, session, { prompt });
}

// `error` is the output of a command that failed.
function forTool(cwd, session, tool_name, tool_input, error) {
  return runHook(error ? "PostToolUseFailure" : "PostToolUse", cwd, session, { tool_name, tool_input, error });
}

// The reason why a command must not run, if there is one.
async function denial(cwd, session, tool, tool_input) {
  if (tool !== "bash" && tool !== "shell") return undefined;
  try {
    const answer = await runHook("PreToolUse", cwd, session, { tool_name: "Bash", tool_input });
    return JSON.parse(answer).hookSpecificOutput.permissionDecisionReason;
  } catch {
    return undefined;
  }
}

// Some backends refuse a second system message, so the briefing joins the last one. It may be there already,
// since a project and the user may each have a copy of this file.
function withBriefing(system, text) {
  // The request for a session's title may go to another provider, and has no use for the memory.
  if (!text || system.includes(text) || system.startsWith("You are a title generator")) return system;
  return `${system}\n\n${text}`;
}

export default {
  id: "mematrix",

  async server({ directory }) {
    return {
      "experimental.chat.system.transform": async (input, output) => {
        const text = await briefing(directory, input.sessionID);
        output.system.push(withBriefing(output.system.pop() ?? "", text));
      },
      "chat.message": async ({ sessionID }, { message, parts }) => {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
        const text = await forPrompt(directory, sessionID, typed.map((part) => part.text).join("\n"));
        // Parts are ordered by their ids, so this one follows the last.
        const id = `${parts.at(-1)?.id}m`;
        if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      },
      "tool.execute.before": async (input, output) => {
        const reason = await denial(directory, input.sessionID, input.tool, output.args);
        if (reason) throw new Error(reason);
      },
      "tool.execute.after": async (input, output) => {
        if (typeof output?.output !== "string") return;
        const error = output.metadata?.exit ? output.output : undefined;
        const text = await forTool(directory, input.sessionID, input.tool, input.args, error);
        if (text) output.output += `\n\n${text}`;
      },
      "experimental.session.compacting": async (input) => {
        await briefing(directory, input.sessionID, "compact");
      },
    };
  },

  async setup(ctx) {
    const { directory } = ctx.location;
    await ctx.session.hook("context", async (event) => {
      const text = await briefing(directory, event.sessionID);
      const last = event.system.pop() ?? { type: "text", text: "" };
      event.system.push({ ...last, text: withBriefing(last.text, text) });
    });
    await ctx.session.hook("prompt", async (event) => {
      const text = await forPrompt(directory, event.sessionID, event.prompt.text);
      if (text) event.prompt.text += `\n\n${text}`;
    });
    await ctx.tool.hook("execute.before", async (event) => {
      const reason = await denial(directory, event.sessionID, event.tool, event.input);
      if (reason) throw new Error(reason);
    });
    await ctx.tool.hook("execute.after", async (event) => {
      if (event.status !== "completed") return;
      const { content } = event.result;
      const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
      if (!parts?.length) return;
      const error = event.result.metadata?.exit ? parts.map((part) => part.text ?? "").join("\n") : undefined;
      const text = await forTool(directory, event.sessionID, event.tool, event.input, error);
      if (text) event.result.content = [...parts, { type: "text", text }];
    });
    await ctx.session.hook("compaction", async (event) => {
      await briefing(directory, event.sessionID, "compact");
    });
  },
};
