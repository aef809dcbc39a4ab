const TOLD = ["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"]

export const Supervisor = async ({ client, directory }) => {
  const parents = new Map()
  const turns = new Map() // by session, what drops its held calls
  const errors = new Map() // by session, what is ending its turn
  const busy = new Set()
  let told = Promise.resolve()
  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session)

  const ask = (event, input, output, signal) =>
    run({ event, directory, root: rootOf(input.sessionID), input, output }, directory, signal)
  // One at a time, so that they arrive in order.
  const tell = (event, input) => (told = told.then(() => ask(event, input, {})))

  return {
    event: async ({ event }) => {
      const { info, sessionID, status, error } = event.properties ?? {}
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID)
      if (event.type === "session.error") errors.set(sessionID, error)
      if (status?.type === "busy") {
        errors.delete(sessionID)
        busy.add(sessionID)
      }
      if (TOLD.includes(event.type) || status?.type === "retry") tell(event.type, event.properties)
      if (event.type !== "session.idle") return
      turns.get(sessionID)?.abort()
      turns.delete(sessionID)
      busy.delete(sessionID)
      tell(event.type, { sessionID, error: errors.get(sessionID) })
    },
    "chat.message": async (input, output) => {
      const { context } = await ask("chat.message", { ...input, busy: busy.has(input.sessionID) }, output)
      const last = output.parts?.at(-1)
      if (context && last) {
        const { sessionID, messageID } = last
        output.parts.push({ id: `${last.id}s`, sessionID, messageID, type: "text", text: context, synthetic: true })
      }
    },
    "tool.execute.before": async (input, output) => {
      if (!turns.has(input.sessionID)) turns.set(input.sessionID, new AbortController())
      const { deny, stop } = await ask("tool.execute.before", input, output, turns.get(input.sessionID).signal)
      if (stop) client.session.abort({ path: { id: rootOf(input.sessionID) } }).catch(() => {})
      if (deny) throw new Error(deny)
    },
    "tool.execute.after": async (input, output) => {
      const { context } = await ask("tool.execute.after", input, output)
      if (context) output.output += `\n\n${context}`
    },
  }
}
