// Written by `supervisor hooks install`, and removed by `supervisor hooks uninstall`.
import { spawn } from "node:child_process"

const [program, ...words] = [/* command */]
const TOLD = ["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"]

export const Supervisor = async ({ client, directory }) => {
  const parents = new Map()
  const waiting = new Map() // how to drop each call that waits for an answer, to its session
  const errors = new Map() // what is ending a session's turn
  let told = Promise.resolve()
  const rootOf = (session) => (parents.has(session) ? rootOf(parents.get(session)) : session)

  // OpenCode takes any error for a denial, so whatever goes wrong here gives an empty answer.
  const ask = (event, input, output) =>
    new Promise((resolve, reject) => {
      const payload = JSON.stringify({ event, directory, root: rootOf(input.sessionID), input, output })
      const child = spawn(program, words, { cwd: directory, stdio: ["pipe", "pipe", "ignore"] })
      const chunks = []
      const drop = () => {
        resolve('{"deny": "The turn ended while this call was held."}')
        child.kill()
      }
      child.on("error", reject)
      child.on("close", () => {
        waiting.delete(drop)
        resolve(Buffer.concat(chunks).toString())
      })
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.stdin.on("error", () => {})
      child.stdin.end(payload)
      if (event === "tool.execute.before") waiting.set(drop, input.sessionID)
    })
      .then((text) => JSON.parse(text) ?? {})
      .catch(() => ({}))

  // One at a time, so that they arrive in order.
  const tell = (event, input) => (told = told.then(() => ask(event, input, {})))

  return {
    event: async ({ event }) => {
      const info = event.properties?.info
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID)
      const { sessionID, status, error } = event.properties ?? {}
      if (event.type === "session.error") errors.set(sessionID, error)
      if (status?.type === "busy") errors.delete(sessionID)
      if (TOLD.includes(event.type) || status?.type === "retry") tell(event.type, event.properties)
      if (event.type !== "session.idle") return
      // After Esc nobody waits for a held call, and it must not run when the halt ends.
      for (const [drop, session] of waiting) if (session === sessionID) drop()
      tell(event.type, { sessionID, error: errors.get(sessionID) })
    },
    "chat.message": async (input, output) => {
      const { context } = await ask("chat.message", input, output)
      const last = output.parts?.at(-1)
      if (context && last) {
        const { sessionID, messageID } = last
        output.parts.push({ id: `${last.id}s`, sessionID, messageID, type: "text", text: context, synthetic: true })
      }
    },
    "tool.execute.before": async (input, output) => {
      const { deny, stop } = await ask("tool.execute.before", input, output)
      if (stop) client.session.abort({ path: { id: rootOf(input.sessionID) } }).catch(() => {})
      if (deny) throw new Error(deny)
    },
    "tool.execute.after": async (input, output) => {
      const { context } = await ask("tool.execute.after", input, output)
      if (context) output.output += `\n\n${context}`
    },
  }
}
