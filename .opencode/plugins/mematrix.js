// Gives OpenCode the Mematrix briefing. OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
import { execFile } from "node:child_process";

const COMMAND = ["mematrix", "hook", "opencode"];

// OpenCode asks before every model request. One answer for each session keeps the prompt cacheable.
const briefings = new Map();

function briefing(cwd, session) {
  const key = JSON.stringify([cwd, session]);
  if (!briefings.has(key)) briefings.set(key, runHook(cwd).catch(() => ""));
  return briefings.get(key);
}

// A missing or failing command gives no text, and the session goes on.
function runHook(cwd) {
  return new Promise((resolve) => {
    const [program, ...args] = COMMAND;
    const child = execFile(program, args, { timeout: 10000, windowsHide: true }, (error, stdout) =>
      resolve(error ? "" : stdout.trim()),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ cwd }));
  });
}

// Both check for the text first, since a project and the user may each have a copy of this file.
export default {
  id: "mematrix",

  async server(ctx) {
    return {
      "experimental.chat.system.transform": async (input, output) => {
        const text = await briefing(ctx.directory, input.sessionID);
        if (text && !output.system.includes(text)) output.system.push(text);
      },
    };
  },

  async setup(ctx) {
    await ctx.session.hook("context", async (event) => {
      const text = await briefing(ctx.location.directory, event.sessionID);
      if (text && !event.system.some((part) => part.text === text)) event.system.push({ type: "text", text });
    });
  },
};
