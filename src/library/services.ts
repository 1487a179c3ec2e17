import { asHailError, HailError, messageOf } from "../base/errors.ts";
import { checkAccess } from "../calls/access.ts";
import { loadConfig } from "../config/config.ts";
import { environmentOf, type Variables } from "../config/environment.ts";
import { maskSecretsOf } from "../config/own_secrets.ts";
import { openJournal } from "../core/open_journal.ts";
import type { Services } from "../core/services.ts";
import { Runner } from "../runner/runner.ts";
import { declareEmbedded } from "../runner/self.ts";
import { SYSTEM_CLOCK } from "../runner/system_clock.ts";
import { EXTENSIONS } from "../setup/extensions.ts";
import type { Journal } from "../store/journal.ts";
import { reapedOnFirstUse } from "../store/reap.ts";
import type { CommonOptions } from "./types.ts";

/** Opens what one call of the library needs, and closes it again, so that nothing keeps the host alive. */
export async function withServices<T>(
  inherited: Variables,
  access: "read" | "work",
  { env, signal, onWarning: warn = () => {} }: CommonOptions,
  work: (services: Services, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  declareEmbedded();
  const environment = environmentOf({ ...inherited, ...env }, Deno.cwd(), SYSTEM_CLOCK);
  const stopReadingSecrets = maskSecretsOf(environment);
  const runner = new Runner(environment);
  let opened: Journal | undefined;
  const journal = reapedOnFirstUse(() => opened ??= openJournal(environment, runner, warn));

  const interrupt = new AbortController();
  const onAbort = (): void =>
    interrupt.abort(new HailError("interrupted", `interrupted: ${messageOf(signal?.reason)}`));
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);
  try {
    interrupt.signal.throwIfAborted();
    const config = await loadConfig(environment);
    for (const warning of config.warnings) warn(warning);
    const face = "library";
    const services: Services = { environment, config, runner, journal, warn, face, extensions: EXTENSIONS };
    checkAccess(services, access, "this part of the library");
    return await work(services, interrupt.signal);
  } catch (error) {
    throw asHailError(error);
  } finally {
    signal?.removeEventListener("abort", onAbort);
    await runner.close();
    opened?.close();
    stopReadingSecrets();
  }
}
