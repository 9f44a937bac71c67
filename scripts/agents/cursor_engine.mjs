// Runs events through the hook engine in Cursor's SDK, with no editor and no model, and prints its answers.
//
//   node cursor_engine.mjs SDK_FOLDER < '[["sessionStart", {...}], ...]'
//
// The SDK doesn't export the engine, so two exports are added as its code loads. Their names suit only the pinned version.
import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";

registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (url.endsWith("/sdk/dist/esm/index.js")) return { ...loaded, source: `${loaded.source}\nexport const bundle = X;` };
    if (!url.endsWith("/sdk/dist/esm/931.js")) return loaded;
    return { ...loaded, source: String(loaded.source).replace("{createLocalExecutor:", "{loadHooks:()=>aH,createLocalExecutor:") };
  },
});

const { bundle } = await import(pathToFileURL(`${process.argv[2]}/dist/esm/index.js`));
await Promise.all([bundle.e(596), bundle.e(931)]);
const { loadHooks } = await bundle("./src/agent/local-executor.ts");
const hooks = await loadHooks({ projectRoot: process.cwd(), workspaceRoots: [process.cwd()] });
const { hookExecutor } = hooks.createSessionRuntime();

const answers = [];
for (const [step, fields] of JSON.parse(readFileSync(0, "utf8"))) {
  answers.push((await hookExecutor.executeHookForStep(step, fields)) ?? {});
}
process.stdout.write(JSON.stringify(answers), () => process.exit(0));
