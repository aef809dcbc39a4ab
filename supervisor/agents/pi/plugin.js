export default function (pi) {
  let told = Promise.resolve()
  let last // the model's latest message, which may be an error

  const ask = (event, input, context, signal) =>
    run({ event, session: context.sessionManager.getSessionId(), cwd: context.cwd, input }, context.cwd, signal)
  // One at a time, so that they arrive in order.
  const tell = (event, input, { cwd, sessionManager }) => {
    const payload = { event, session: sessionManager.getSessionId(), cwd, input }
    return (told = told.then(() => run(payload, cwd)).then(() => {}))
  }

  pi.on("before_agent_start", async ({ type, prompt, images }, context) => {
    const { context: content } = await ask(type, { prompt, image: images?.length > 0 }, context)
    if (content) return { message: { customType: "supervisor", content, display: false } }
  })
  pi.on("tool_call", async (event, context) => {
    const { deny, stop } = await ask(event.type, event, context, context.signal)
    if (deny) return { block: true, reason: deny, terminate: stop }
  })
  pi.on("tool_result", async (event, context) => {
    const content = event.content?.filter((part) => part.type === "text")
    const { context: text } = await ask(event.type, { ...event, content, structuredContent: undefined }, context)
    if (text) return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent }
  })
  pi.on("agent_end", ({ messages }) => {
    last = messages?.findLast((message) => message.role === "assistant")
  })
  pi.on("agent_settled", ({ type }, context) => tell(type, { error: last?.errorMessage }, context))
  pi.on("ui_prompt_start", ({ type, title }, context) => void tell(type, { title }, context))
  pi.on("ui_prompt_end", ({ type }, context) => void tell(type, { idle: context.isIdle() }, context))
  pi.on("session_shutdown", ({ type, reason }, context) => tell(type, { reason }, context))
}
