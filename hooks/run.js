// Runs `mematrix hook` for a plugin. `mematrix install` joins this file and the agent's own into one.
import { execFile } from "node:child_process";

const COMMAND = ["mematrix", "hook", "AGENT"];

// `session` is { cwd, session_id }. A missing or failing command gives no text, and the session goes on.
function runHook(hook_event_name, session, fields) {
  return new Promise((resolve) => {
    const [program, ...args] = COMMAND;
    const child = execFile(program, args, { timeout: 10000, windowsHide: true }, (error, stdout) =>
      resolve(error ? "" : stdout.trim()),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name, ...session, ...fields }));
  }).catch(() => "");
}

// The briefing goes in the system prompt. One answer for each session keeps that cacheable, until a compaction.
const briefings = new Map();

function briefing(session, source) {
  const key = JSON.stringify(session);
  if (source || !briefings.has(key)) briefings.set(key, runHook("SessionStart", session, { source }));
  return briefings.get(key);
}

async function forPrompt(session, prompt) {
  await briefing(session); // first, so that the hook knows what the session already has
  return runHook("UserPromptSubmit", session, { prompt });
}

// `error` is the output of a tool that failed.
function forTool(session, tool_name, tool_input, error) {
  return runHook(error ? "PostToolUseFailure" : "PostToolUse", session, { tool_name, tool_input, error });
}

// The reason why a command must not run, if there is one.
async function denial(session, command) {
  try {
    const answer = await runHook("PreToolUse", session, { tool_name: "Bash", tool_input: { command } });
    return JSON.parse(answer).hookSpecificOutput.permissionDecisionReason;
  } catch {
    return undefined;
  }
}

function textOf(parts) {
  return parts.map((part) => part.text ?? "").join("\n");
}
