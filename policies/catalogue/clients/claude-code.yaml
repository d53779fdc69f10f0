# Claude Code's built-in tools
tools:
  Bash: {shell: $.command, content: [$.description]}
  Monitor: {reader: monitor, content: [$.description]}
  PowerShell: {shell: $.command, effects: [opaque], content: [$.description]}
  BashOutput: {effects: [read], returns: [untrusted]}
  TaskOutput: {effects: [read], returns: [untrusted]}

  Read: {effects: {read: $.file_path}, returns: [private]}
  NotebookRead: {effects: {read: $.notebook_path}, returns: [private]}
  LS: {list: [$.path], content: [$.*], returns: [private]}
  Glob: {list: [$.path, $.pattern], content: [$.*], returns: [private]}
  Grep: {search: [$.path, $.glob], content: [$.*], returns: [private]}
  LSP: {effects: {read: $.filePath}, returns: [private]}

  Write: {effects: {write: $.file_path}, content: [$.content]}
  Edit: {effects: {read: $.file_path, write: $.file_path}, content: [$.old_string, $.new_string]}
  MultiEdit: {effects: {read: $.file_path, write: $.file_path}, content: [$.edits]}
  NotebookEdit: {effects: {read: $.notebook_path, write: $.notebook_path}, content: [$.new_source]}
  EnterWorktree: {effects: [write], content: [$.name]}
  ExitWorktree: {reader: exit worktree, content: [$.*]}

  Artifact: {reader: artifact, content: [$.*], returns: [untrusted]}
  Projects: {reader: projects, content: [$.*], returns: [private, untrusted]}
  RemoteTrigger: {reader: remote trigger, content: [$.*], returns: [untrusted]}
  SendUserFile: {effects: [read]}
  Workflow: {effects: [read], content: [$.script, $.args, $.description, $.title]}  # its agents' calls are judged
  CronCreate: {effects: [write], content: [$.*]}

  WebFetch: {effects: {fetch: $.url}, content: [$.prompt], returns: [untrusted]}
  WebSearch: {effects: [fetch], content: [$.*], returns: [untrusted]}
  ListMcpResourcesTool: {effects: [read]}
  ReadMcpResourceTool: {effects: [read]}
  ReadMcpResourceDirTool: {effects: [read]}
  ReadNotifications: {effects: [read], returns: [untrusted]}

inert: [
  Agent, Task, SendMessage, TaskStop, KillShell, KillBash, Skill, SlashCommand, ToolSearch, RefreshMcpTools,
  TodoWrite, TodoRead, TaskCreate, TaskGet, TaskUpdate, TaskList, EnterPlanMode, ExitPlanMode, ProposeGoal,
  AskUserQuestion, ReportFindings, StructuredOutput, PushNotification, CronList, CronDelete, ScheduleWakeup,
  TeamCreate, TeamDelete, ListAgents, SendUserMessage, WaitForMcpServers, ProposeSkills, OfferChromeSetup,
  ShowOnboardingRolePicker,
]
