import { messageOf } from "../base/errors.ts";
import { maskedExcerpt } from "../base/text/mask_secrets.ts";
import { asAsk } from "../calls/ask.ts";
import { submit } from "../calls/submit.ts";
import type { Services } from "../core/services.ts";

const MESSAGE = "This is a connection test. Use no tools, and reply with only the word OK.";

/** Sends an agent one real message, under the guards of any ask. Does not throw. */
export async function probe(
  agent: string,
  services: Services,
  signal: AbortSignal,
): Promise<{ readonly ok: boolean; readonly detail: string }> {
  const start = performance.now();
  try {
    const request = { agent, message: MESSAGE, mode: "advice" };
    const { ok, reply, problem } = await submit(request, services, asAsk({ signal }));
    const said = maskedExcerpt(reply, 200);
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    return { ok, detail: ok ? `answered in ${seconds} s: ${said}` : `${said}\n${problem}` };
  } catch (error) {
    return { ok: false, detail: messageOf(error) };
  }
}
