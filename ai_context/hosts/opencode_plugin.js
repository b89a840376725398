import { spawnSync } from "node:child_process"

const SHELLS = ["bash", "shell"]
const WATCHED_TOOLS = ["read", "edit", "write", "apply_patch", "patch", ...SHELLS]

// What both versions of OpenCode do. Each method returns the text for the model, if there is any.
const memoryFor = (directory) => {
  const briefed = new Map() // the sessions that have had a prompt, each with its parent, if any
  const ask = (hook, session_id, more) => {
    if (!briefed.has(session_id)) return ""
    const [program, ...words] = COMMANDS[hook]
    const agent_id = briefed.get(session_id) && session_id
    const input = JSON.stringify({ session_id, agent_id, cwd: directory, ...more })
    const options = { input, encoding: "utf8", timeout: 10000, windowsHide: true }
    return spawnSync(program, words, options).stdout || ""
  }
  return {
    prompt(session, prompt, { parentID, fork, title } = {}) {
      const isNew = !briefed.has(session)
      briefed.set(session, parentID)
      if (parentID) return isNew ? ask("subagent", session) : ""
      const source = fork || /\(fork #\d+\)$/.test(title) ? "fork" : "resume"
      const brief = isNew ? ask("start", session, { source, forked_from: fork?.sessionID }) : ""
      return brief + ask("prompt", session, { prompt })
    },
    before(session, tool_name, tool_input) {
      const isWatched = tool_name !== "read" && WATCHED_TOOLS.includes(tool_name)
      const reason = isWatched && ask("before", session, { tool_name, tool_input })
      if (reason) throw new Error(reason) // which is how a plugin denies a call
    },
    tool(session, tool_name, tool_input, output, exitCode) {
      if (!WATCHED_TOOLS.includes(tool_name)) return ""
      const tool_response = SHELLS.includes(tool_name) ? { output, exitCode } : undefined
      return ask("tool", session, { tool_name, tool_input, tool_response })
    },
    compacted: (session) => ask("compact", session),
    idle: (session) => ask("stop", session, { hook_event_name: "Stop" }),
    close: () => briefed.forEach((_, id) => ask("stop", id, { hook_event_name: "SessionEnd" })),
  }
}

const version1 = async ({ directory }) => {
  const memory = memoryFor(directory)
  const sessions = new Map()
  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts.length) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = memory.prompt(sessionID, prompt, sessions.get(sessionID))
      if (text) {
        const id = parts.at(-1).id + "x"
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },
    // A command's template is recorded as the user's text, so this notes what was really typed.
    "command.execute.before": async ({ arguments: typed }, { parts }) => {
      for (const part of parts) if (part.type === "text") part.metadata = { ...part.metadata, typed }
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      memory.before(sessionID, tool, args)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const text = memory.tool(sessionID, tool, args, result.output, result.metadata?.exit)
      if (text) result.output += `\n\n<hook_context>\n${text}</hook_context>`
    },
    event: async ({ event: { type, properties } }) => {
      if (/^session\.(cre|upd)ated$/.test(type)) sessions.set(properties.info.id, properties.info)
      if (type === "session.compacted") memory.compacted(properties.sessionID)
      if (type === "session.idle") memory.idle(properties.sessionID)
    },
    dispose: async () => memory.close(),
  }
}

const version2 = async (context) => {
  const memory = memoryFor(context.location.directory)
  await context.session.hook("prompt", async ({ sessionID, prompt }) => {
    const text = memory.prompt(sessionID, prompt.text, await context.session.get({ sessionID }))
    if (text) await context.session.synthetic({ sessionID, text, resume: false })
  })
  await context.tool.hook("execute.before", ({ tool, sessionID, input }) => {
    memory.before(sessionID, tool, input)
  })
  await context.tool.hook("execute.after", ({ tool, sessionID, input, result }) => {
    if (!Array.isArray(result?.content)) return
    const output = result.content.map((part) => part.text ?? "").join("\n")
    const text = memory.tool(sessionID, tool, input, output, result.metadata?.exit)
    if (text) result.content = [...result.content, { type: "text", text }]
  })
  const closing = new AbortController()
  const listen = async () => {
    for await (const { type, data } of context.event.subscribe({ signal: closing.signal })) {
      if (type === "session.compaction.ended") memory.compacted(data.sessionID)
      if (/^session\.execution\.(?!started)/.test(type)) memory.idle(data.sessionID)
    }
  }
  listen().catch((error) => closing.signal.aborted || console.error("ai-context:", error))
  return () => {
    closing.abort()
    memory.close()
  }
}

export default { id: "ai-context", server: version1, setup: version2 }
