// Written by `supervisor hooks install`, and removed by `supervisor hooks uninstall`.
import { spawn } from "node:child_process"

const [program, ...words] = [/* command */]

// The agent takes any error for a denial, so whatever goes wrong here gives an empty answer.
// After an abort nobody waits for a held call, and it must not run when the halt ends.
const run = (payload, cwd, signal) =>
  new Promise((resolve, reject) => {
    const text = JSON.stringify(payload)
    const child = spawn(program, words, { cwd, stdio: ["pipe", "pipe", "ignore"] })
    const chunks = []
    const drop = () => {
      resolve('{"deny": "The turn ended while this call was held."}')
      child.kill()
    }
    child.on("error", reject)
    child.on("close", () => {
      signal?.removeEventListener("abort", drop)
      resolve(Buffer.concat(chunks).toString())
    })
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(text)
    signal?.addEventListener("abort", drop)
  })
    .then((text) => JSON.parse(text) ?? {})
    .catch(() => ({}))
