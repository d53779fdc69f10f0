"""Events as each client sends them, and what the client would make of the hook's answer."""

import json

STAGES = {
    "claude-code": ("PreToolUse", "PostToolUse", "UserPromptSubmit"),
    "codex": ("PreToolUse", "PostToolUse", "UserPromptSubmit"),
    "cursor": ("preToolUse", "postToolUse", "beforeSubmitPrompt"),
    "gemini": ("BeforeTool", "AfterTool", "BeforeAgent"),
    "openclaw": ("before_tool_call", "tool_result", "before_agent_run"),
    "opencode": ("tool.execute.before", "tool.execute.after", "chat.message"),
    "copilot": ("PreToolUse", "PostToolUse", "UserPromptSubmit"),
    "vscode": ("PreToolUse", "PostToolUse", "UserPromptSubmit"),
}
SHELLS = {
    "claude-code": "Bash",
    "codex": "Bash",
    "cursor": "Shell",
    "gemini": "run_shell_command",
    "openclaw": "exec",
    "opencode": "bash",
    "copilot": "Bash",
    "vscode": "run_in_terminal",
}


class Hook:
    def __init__(self, user, client="claude-code", *, policy=None, session="one"):
        self.user, self.client, self.shell = user, client, SHELLS[client]
        self.words = ["hook", client, *(["--session", session] if session else [])]
        if policy:
            self.words += ["--policy", str(user.policy(policy))]

    def event(self, stage, **members):
        return {"hook_event_name": STAGES[self.client][stage], "cwd": str(self.user.work), **members}

    def send(self, event):
        done = self.user.cli(*self.words, input=json.dumps(event))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def before(self, tool, arguments, **members):
        return self.send(self.event(0, tool_name=tool, tool_input=arguments, **members))

    def after(self, tool, arguments, result, **members):
        if self.client == "cursor":
            members["tool_output"] = json.dumps(result)
        elif self.client == "copilot":
            members["tool_result"] = {"result_type": "success", "text_result_for_llm": result}
        else:
            members["tool_response"] = {"llmContent": result} if self.client == "gemini" else result
        return self.send(self.event(1, tool_name=tool, tool_input=arguments, **members))

    def prompt(self, text, **members):
        return self.send(self.event(2, prompt=text, **members))

    def verdict(self, tool, arguments, **members):
        return verdict(self.before(tool, arguments, **members))


def verdict(answer):
    """None for no objection."""
    if answer == {}:
        return None
    if "hookSpecificOutput" in answer:
        return answer["hookSpecificOutput"]["permissionDecision"]
    if answer.keys() & {"block", "requireApproval"}:
        return "deny" if answer.get("block") else "ask"
    if "refusal" in answer:
        return "deny"
    return answer.get("permissionDecision") or answer.get("decision") or answer["permission"]
