// Hands OpenClaw's tool calls, their results and its owner's prompts to `gatewright hook openclaw`.
import { execFile } from "node:child_process";

const LIMITS = { timeout: 60_000, killSignal: "SIGKILL", maxBuffer: 128 << 20 };
const MAX_REMEMBERED = 1024;
const MAX_QUESTION_LENGTH = 256; // for an approval, which is shown in a chat

function send([program, ...words], event) {
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(event);
    const child = execFile(program, words, LIMITS, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || `Gatewright's hook failed: ${error.message}`)) : resolve(stdout),
    );
    child.stdin.on("error", () => {}); // its exit says more than a broken pipe
    child.stdin.end(input);
  }).then(JSON.parse);
}

function remember(set, value) {
  if (set.size >= MAX_REMEMBERED) set.delete(set.values().next().value);
  set.add(value);
}

export default {
  id: "gatewright",
  name: "Gatewright",
  register(api) {
    const command = api.pluginConfig?.command ?? ["gatewright", "hook", "openclaw"];
    const scripts = new Set(); // calls to Code Mode's `exec`, which takes JavaScript and not a command
    const about = (event, context) => ({
      session_id: context?.sessionKey ?? event.sessionKey,
      tool_name: scripts.has(event.toolCallId) ? "code_mode_exec" : event.toolName,
      tool_input: event.params ?? event.args ?? {},
      tool_use_id: event.toolCallId ?? context?.toolCallId,
      cwd: api.runtime?.agent?.resolveAgentWorkspaceDir?.(api.config, context?.agentId ?? "main") ?? event.cwd,
    });

    // Calls that the person has yet to allow. A result for one of these does not show that it ran.
    const unapproved = new Set();

    api.on("before_tool_call", async (event, context) => {
      scripts.delete(event.toolCallId);
      if (event.toolKind === "code_mode_exec" && event.toolCallId) remember(scripts, event.toolCallId);
      try {
        const answer = await send(command, { hook_event_name: "before_tool_call", ...about(event, context) });
        if (!answer.requireApproval) return answer.block ? answer : undefined;
        const { title, description } = answer.requireApproval;
        const shown = description.slice(description.indexOf("\n") + 1).replace(/\s+/g, " ");
        const cut = shown.length > MAX_QUESTION_LENGTH ? `${shown.slice(0, MAX_QUESTION_LENGTH - 1)}…` : shown;
        remember(unapproved, event.toolCallId);
        const onResolution = (decision) => void (decision.startsWith("allow") && unapproved.delete(event.toolCallId));
        return { requireApproval: { title, description: cut, allowedDecisions: ["allow-once", "deny"], onResolution } };
      } catch (error) {
        return { block: true, blockReason: error.message };
      }
    });

    api.registerAgentToolResultMiddleware(
      async (event, context) => {
        const content = event.result?.content ?? [];
        const { warning, replacement } = await Promise.resolve()
          .then(() =>
            send(command, {
              hook_event_name: "tool_result",
              ...about(event, context),
              ...(unapproved.delete(event.toolCallId) && { tool_use_id: "unapproved" }),
              tool_response: content,
              is_error: Boolean(event.isError || event.result?.details?.exitCode),
            }),
          )
          .catch((error) => ({ replacement: error.message }));
        if (replacement) return { result: { content: [{ type: "text", text: replacement }], details: {} } };
        if (warning) return { result: { ...event.result, content: [...content, { type: "text", text: warning }] } };
      },
      { runtimes: ["openclaw", "codex"] },
    );

    // Anyone in a channel can write to the agent. Only its owner vouches for a destination.
    api.on("before_agent_run", async ({ prompt, senderIsOwner }, context) => {
      if (senderIsOwner === true && (context?.trigger ?? "user") === "user") {
        await send(command, { hook_event_name: "before_agent_run", session_id: context?.sessionKey, prompt }).catch(() => {});
      }
    });
  },
};
