// Hands OpenCode's tool calls, their results and the user's prompts to `gatewright hook opencode`.
// `gatewright install` writes this file, and `gatewright uninstall` removes it.
import { execFile } from "node:child_process";

const COMMAND = ["gatewright", "hook", "opencode"];

const LIMITS = { timeout: 60_000, killSignal: "SIGKILL", maxBuffer: 128 << 20 };
const MAX_REMEMBERED = 4096;

function send(event) {
  const [program, ...words] = COMMAND;
  return new Promise((resolve, reject) => {
    const child = execFile(program, words, { ...LIMITS, cwd: event.cwd }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || `Gatewright's hook failed: ${error.message}`)) : resolve(stdout),
    );
    child.stdin.on("error", () => {}); // its exit says more than a broken pipe
    child.stdin.end(JSON.stringify(event));
  }).then(JSON.parse);
}

function remember(map, key, value) {
  if (map.size >= MAX_REMEMBERED) map.delete(map.keys().next().value);
  map.set(key, value);
}

function changed(text, { warning, replacement }) {
  return replacement ?? (warning ? `${text}\n\n${warning}` : text);
}

async function server({ client, directory, worktree }) {
  const place = { cwd: directory, worktree: worktree === "/" ? undefined : worktree }; // "/" outside a repository
  const conversations = new Map(); // for each session, the one that the user sees
  const running = new Map(); // calls that were allowed, and have given no result
  const errors = new Map(); // what the hook answered about each failed call
  const typed = new Map(); // the arguments of each session's slash command
  let settings = {};

  // A subagent has a session of its own, but what it reads reaches its parent.
  async function conversationOf(id) {
    if (!conversations.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      if (/ \(fork #\d+\)$/.test(data.title)) {
        await send({ hook_event_name: "SessionStart", source: "fork", session_id: id, ...place });
      }
      remember(conversations, id, data.parentID ? await conversationOf(data.parentID) : id);
    }
    return conversations.get(id);
  }

  async function sendCall(name, { tool, sessionID, callID, args }, members) {
    return send({
      hook_event_name: name,
      session_id: await conversationOf(sessionID),
      ...place,
      mcp_servers: Object.keys(settings.mcp ?? {}),
      tool_name: tool,
      tool_input: args ?? {},
      tool_use_id: callID,
      ...members,
    });
  }

  function sendResult(call, members) {
    running.delete(call.sessionID + call.callID);
    return sendCall("tool.execute.after", call, members).catch((error) => ({ replacement: error.message }));
  }

  return {
    async config(loaded) {
      settings = loaded;
    },

    async "tool.execute.before"(call, { args }) {
      const { refusal } = await sendCall("tool.execute.before", { ...call, args });
      if (refusal) throw new Error(refusal);
      remember(running, call.sessionID + call.callID, true);
    },

    async "tool.execute.after"(call, result) {
      if (!result) return; // a subagent that failed
      if (!Array.isArray(result.content)) {
        const answer = await sendResult(call, { tool_response: result.output, exit_status: result.metadata?.exit });
        result.output = changed(result.output, answer);
        return;
      }
      const { warning, replacement } = await sendResult(call, { tool_response: result, is_error: result.isError });
      if (replacement) {
        result.content = [{ type: "text", text: replacement }];
        delete result.structuredContent;
      } else if (warning) {
        result.content.push({ type: "text", text: warning });
      }
    },

    // A tool that fails has no event of its own, so its error is checked on the way to the model.
    async "experimental.chat.messages.transform"(_, { messages }) {
      for (const { tool, sessionID, callID, state } of messages.flatMap((message) => message.parts)) {
        if (state?.status !== "error") continue;
        const key = sessionID + callID;
        // OpenCode stores a server's error as it came, so a resumed conversation needs it checked again.
        const isResumed = !errors.has(key) && tool.includes("_") && !state.error.startsWith("Gatewright");
        if (running.has(key) || isResumed) {
          const call = { tool, sessionID, callID, args: state.input };
          remember(errors, key, sendResult(call, { tool_response: state.error, is_error: true }));
        }
        if (errors.has(key)) state.error = changed(state.error, await errors.get(key));
      }
    },

    // A command's template may hold the output of programs, so only its arguments are the user's words.
    async "command.execute.before"(command) {
      remember(typed, command.sessionID, command.arguments);
    },

    async "chat.message"({ sessionID }, { parts }) {
      const own = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.get(sessionID) ?? own.map((part) => part.text).join("\n");
      typed.delete(sessionID);
      try {
        if ((await conversationOf(sessionID)) !== sessionID) return;
        await send({ hook_event_name: "chat.message", session_id: sessionID, ...place, prompt });
      } catch {
        // A prompt can only loosen the rules, so missing one is safe.
      }
    },
  };
}

export default { id: "gatewright", server };
