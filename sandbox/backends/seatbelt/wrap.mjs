// Asks sandbox-runtime for the command line of ./request.json, and answers in one line of JSON.
// It then lives until its input closes, since on Linux the library's way out of the sandbox is its child.

import { readFileSync } from "node:fs";

async function wrap({ library, configuration, command }) {
  process.env.HOME = process.cwd(); // the library opens some folders of the home to every sandbox
  const { SandboxManager, SandboxRuntimeConfigSchema } = await import(library);
  await SandboxManager.initialize(SandboxRuntimeConfigSchema.parse(configuration));
  const { warnings } = SandboxManager.checkDependencies();
  if (warnings.length > 0) {
    throw new Error(warnings.join("; ")); // each names something that would go unenforced
  }
  return SandboxManager.wrapWithSandbox(command, "/bin/sh");
}

let answer;
try {
  answer = { command: await wrap(JSON.parse(readFileSync("request.json", "utf8"))) };
} catch (error) {
  answer = { error: error.message };
}
console.log(JSON.stringify(answer));
process.stdin.on("close", () => process.exit()).resume();
